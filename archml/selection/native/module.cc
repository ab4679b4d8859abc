// archml.selection._native. tree.py prepares its arguments, which are not checked again.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include "grower.h"

namespace py = pybind11;
using namespace archml::selection;

namespace {

template <typename T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <typename T>
std::span<const T> view(const Array<T>& array) {
  return {array.data(), size_t(array.size())};
}

template <typename T>
Array<T> array_of(const std::vector<T>& values) {
  return Array<T>(values.size(), values.data());
}

py::tuple grow_tree(const Array<int64_t>& offsets, const Array<int32_t>& cells,
                    const Array<int32_t>& feature_of_cell, const Array<int32_t>& classes,
                    const Array<int64_t>& weights, int class_count) {
  const Examples examples = {view(offsets), view(cells),   view(feature_of_cell),
                             view(classes), view(weights), class_count};
  const Grown grown = [&] {
    const py::gil_scoped_release released;
    return grow(examples);
  }();
  return py::make_tuple(array_of(grown.left), array_of(grown.above), array_of(grown.below),
                        array_of(grown.weights));
}

}  // namespace

PYBIND11_MODULE(_native, module) { module.def("grow_tree", &grow_tree); }
