// archml.mining._native. Every call releases the GIL, and the long ones answer Ctrl-C.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <chrono>

#include "../../native/arrays.h"
#include "growth.h"
#include "lattice.h"
#include "tally.h"

namespace py = pybind11;
using namespace archml;
using namespace archml::mining;

namespace {

constexpr py::ssize_t kTreeColumns = sizeof(TreeRow) / sizeof(int32_t);

Tree tree_of(const Array<int32_t>& rows) {
  if (rows.ndim() != 2 || rows.shape(0) == 0 || rows.shape(1) != kTreeColumns) {
    throw std::invalid_argument("not a tree of patterns");
  }
  return Tree({reinterpret_cast<const TreeRow*>(rows.data()), size_t(rows.shape(0))});
}

void check_one_per_row(const Tree& tree, const py::array& values) {
  if (size_t(values.size()) != tree.size())
    throw std::invalid_argument("one value a row is needed");
}

py::array_t<int32_t> table_of(const std::vector<TreeRow>& rows) {
  return py::array_t<int32_t>({py::ssize_t(rows.size()), kTreeColumns},
                              reinterpret_cast<const int32_t*>(rows.data()));
}

std::function<void()> signal_poller() {
  using Clock = std::chrono::steady_clock;
  return [last = Clock::now()]() mutable {
    if (Clock::now() - last < std::chrono::milliseconds(100)) return;
    last = Clock::now();
    const py::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  };
}

std::unique_ptr<Shard> make_shard(const Array<int32_t>& node_offsets, const Array<int32_t>& labels,
                                  const Array<int32_t>& edge_offsets, const Array<int32_t>& sources,
                                  const Array<int32_t>& targets, const Array<int32_t>& edge_labels,
                                  bool directed) {
  if (node_offsets.size() == 0 || edge_offsets.size() != node_offsets.size() ||
      view(node_offsets).back() != labels.size() || view(edge_offsets).back() != sources.size() ||
      targets.size() != sources.size() || edge_labels.size() != sources.size()) {
    throw std::invalid_argument("the lists of sources, targets and edge labels differ in length");
  }
  const GraphColumns columns = {view(node_offsets), view(labels),  view(edge_offsets),
                                view(sources),      view(targets), view(edge_labels)};
  return without_gil([&] { return std::make_unique<Shard>(columns, directed); });
}

py::tuple grow_shard(const Shard& shard, const Array<int32_t>& rows, int64_t needed, int max_edges,
                     size_t max_patterns, bool closed, double seconds, double turn_seconds,
                     uint64_t work) {
  const Tree tree = tree_of(rows);
  const GrowthLimits limits = {needed,       max_edges, max_patterns, seconds,
                               turn_seconds, work,      closed};
  Growth growth = without_gil([&] { return grow(shard, tree, limits, signal_poller()); });
  return py::make_tuple(table_of(growth.rows), array_of(std::move(growth.supports)),
                        array_of(std::move(growth.closed)), array_of(std::move(growth.open)),
                        int(growth.overflow), growth.example_row);
}

py::tuple tally_shard(const Shard& shard, const Array<int32_t>& rows, const Array<bool>& open) {
  const Tree tree = tree_of(rows);
  check_one_per_row(tree, open);
  Tally counts = without_gil([&] { return tally(shard, tree, view(open), signal_poller()); });
  return py::make_tuple(array_of(std::move(counts.supports)), table_of(counts.border),
                        array_of(std::move(counts.bounds)));
}

py::tuple match_shard(const Shard& shard, const Array<int32_t>& rows, const Array<int32_t>& ends) {
  const Tree tree = tree_of(rows);
  Matches found = without_gil([&] { return match(shard, tree, view(ends), signal_poller()); });
  return py::make_tuple(array_of(std::move(found.offsets)), array_of(std::move(found.numbers)));
}

}  // namespace

PYBIND11_MODULE(_native, module) {
  module.attr("MAX_NODES") = kMaxNodes;
  module.attr("MAX_EDGES") = kMaxEdges;
  py::register_exception<GraphTooHard>(module, "GraphTooHard");
  py::class_<Shard>(module, "Shard")
      .def(py::init(&make_shard))
      .def("grow", &grow_shard)
      .def("tally", &tally_shard)
      .def("match", &match_shard);
  module.def("check_tree", [](const Array<int32_t>& rows) { tree_of(rows); });
  module.def("canonical_order", [](const Array<int32_t>& rows) {
    const Tree tree = tree_of(rows);
    return array_of(without_gil([&] { return canonical_order(tree); }));
  });
  module.def("minimal_rows", [](const Array<int32_t>& rows, bool directed) {
    const Tree tree = tree_of(rows);
    return array_of(without_gil([&] { return minimal_rows(tree, directed); }));
  });
  module.def(
      "closed_rows", [](const Array<int32_t>& rows, const Array<int64_t>& supports, bool directed) {
        const Tree tree = tree_of(rows);
        check_one_per_row(tree, supports);
        return array_of(without_gil([&] { return closed_rows(tree, view(supports), directed); }));
      });
}
