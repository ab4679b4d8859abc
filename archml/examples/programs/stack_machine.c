/* A bytecode interpreter that counts the steps of Collatz sequences, modulo 2^32.
 * Check: the same count written in C agrees. */
#include "harness.h"

typedef enum {
  PUSH,
  LOAD,
  STORE,
  ADD,
  MULTIPLY,
  AND,
  SHIFT_RIGHT,
  LESS,
  JUMP,
  JUMP_IF_ZERO,
  RETURN
} Opcode;

typedef struct {
  Opcode opcode;
  uint32_t operand;
} Instruction;

enum { VALUE, STEPS, VARIABLES };
enum { LOOP = 0, EVEN = 20, NEXT = 23, DONE = 29, MOST_STEPS = 500 };

/* clang-format off */
static const Instruction COLLATZ[] = {
  [LOOP] = {PUSH, 1}, {LOAD, VALUE}, {LESS, 0}, {JUMP_IF_ZERO, DONE},
           {LOAD, STEPS}, {PUSH, MOST_STEPS}, {LESS, 0}, {JUMP_IF_ZERO, DONE},
           {LOAD, VALUE}, {PUSH, 1}, {AND, 0}, {JUMP_IF_ZERO, EVEN},
           {LOAD, VALUE}, {PUSH, 3}, {MULTIPLY, 0}, {PUSH, 1}, {ADD, 0}, {JUMP, NEXT},
  [EVEN] = {LOAD, VALUE}, {PUSH, 1}, {SHIFT_RIGHT, 0},
  [NEXT] = {STORE, VALUE}, {LOAD, STEPS}, {PUSH, 1}, {ADD, 0}, {STORE, STEPS}, {JUMP, LOOP},
  [DONE] = {LOAD, STEPS}, {RETURN, 0},
};
/* clang-format on */

static uint32_t calculate(Opcode opcode, uint32_t left, uint32_t right) {
  switch (opcode) {
    case ADD:
      return left + right;
    case MULTIPLY:
      return left * right;
    case AND:
      return left & right;
    case SHIFT_RIGHT:
      return left >> right;
    default:
      return left < right;
  }
}

static uint32_t interpret(const Instruction* code, uint32_t* variables) {
  uint32_t stack[16] = {0}, *top = stack;
  for (const Instruction* next = code;;) {
    Instruction now = *next++;
    switch (now.opcode) {
      case PUSH:
        *++top = now.operand;
        break;
      case LOAD:
        *++top = variables[now.operand];
        break;
      case STORE:
        variables[now.operand] = *top--;
        break;
      case JUMP:
        next = code + now.operand;
        break;
      case JUMP_IF_ZERO:
        if (*top-- == 0) next = code + now.operand;
        break;
      case RETURN:
        return *top;
      default:
        top--;
        *top = calculate(now.opcode, top[0], top[1]);
    }
  }
}

static uint32_t collatz_steps(uint32_t value) {
  uint32_t steps = 0;
  for (; value > 1 && steps < MOST_STEPS; steps++) value = value % 2 ? 3 * value + 1 : value / 2;
  return steps;
}

int main(int argc, char** argv) {
  uint32_t last = 200 * read_size(argc, argv), total = 0;
  for (uint32_t start = 1; start <= last; start++) {
    uint32_t variables[VARIABLES] = {[VALUE] = start}, steps = interpret(COLLATZ, variables);
    require(steps == collatz_steps(start), "the bytecode computes what the C does");
    total += steps;
  }
  printf("stack_machine %" PRIu32 "\n", total);
  return 0;
}
