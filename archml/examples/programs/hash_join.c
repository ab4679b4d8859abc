/* Joins a stream of orders to a table of customers through a chained hash table.
 * The table takes about 2 MB at every size, and is read at random.
 * Check: an order matches exactly when its customer's number is in the table's range. */
#include "harness.h"

enum { CUSTOMERS = 1 << 16, BUCKET_BITS = 15, REGIONS = 16 };

typedef struct Customer {
  struct Customer* next;
  uint32_t id, region, orders, spent;
} Customer;

/* Multiplying by an odd number is one to one, so ids are distinct. */
static uint32_t id_of(uint32_t number) { return number * 2246822519u; }

static uint32_t bucket_of(uint32_t id) {
  return (id ^ id >> 15) * 2654435761u >> (32 - BUCKET_BITS);
}

static void build_index(Customer* customers, Customer** buckets) {
  for (uint32_t number = 0; number < CUSTOMERS; number++) {
    Customer *customer = &customers[number], **bucket = &buckets[bucket_of(id_of(number))];
    customer->id = id_of(number);
    customer->region = random_below(REGIONS);
    customer->next = *bucket;
    *bucket = customer;
  }
}

static Customer* find(Customer* const* buckets, uint32_t id) {
  Customer* customer = buckets[bucket_of(id)];
  while (customer && customer->id != id) customer = customer->next;
  return customer;
}

/* Returns the total price of the orders that matched, modulo 2^32. */
static uint32_t join(Customer* const* buckets, uint32_t orders) {
  uint32_t total = 0;
  for (uint32_t order = 0; order < orders; order++) {
    uint32_t number = random_below(CUSTOMERS + CUSTOMERS / 4), price = order % 97;
    Customer* customer = find(buckets, id_of(number));
    require((customer != NULL) == (number < CUSTOMERS), "known customers match, and no others");
    if (!customer) continue;
    customer->orders++;
    customer->spent += price;
    total += price;
  }
  return total;
}

static uint32_t summarise(const Customer* customers, uint32_t total) {
  uint32_t orders[REGIONS] = {0}, checksum = 0;
  for (uint32_t number = 0; number < CUSTOMERS; number++) {
    orders[customers[number].region] += customers[number].orders;
    total -= customers[number].spent;
  }
  require(total == 0, "the customers' spending adds up");
  for (int region = 0; region < REGIONS; region++) checksum = mix(checksum, orders[region]);
  return checksum;
}

int main(int argc, char** argv) {
  uint32_t orders = 40000 * read_size(argc, argv);
  Customer* customers = allocate(CUSTOMERS, sizeof *customers);
  Customer** buckets = allocate(1 << BUCKET_BITS, sizeof *buckets);
  build_index(customers, buckets);
  printf("hash_join %08" PRIx32 "\n", summarise(customers, join(buckets, orders)));
  free(buckets);
  free(customers);
  return 0;
}
