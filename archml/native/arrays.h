// NumPy arrays into and out of the extensions.
#pragma once

#include <pybind11/numpy.h>

#include <span>
#include <vector>

namespace archml {

template <typename T>
using Array = pybind11::array_t<T, pybind11::array::c_style | pybind11::array::forcecast>;

template <typename T>
std::span<const T> view(const Array<T>& array) {
  return {array.data(), size_t(array.size())};
}

// NumPy takes the buffer over, so that large results are not copied.
template <typename T>
pybind11::array_t<T> array_of(std::vector<T>&& values) {
  auto* owned = new std::vector<T>(std::move(values));
  const pybind11::capsule owner(owned,
                                [](void* held) { delete static_cast<std::vector<T>*>(held); });
  return pybind11::array_t<T>(owned->size(), owned->data(), owner);
}

template <typename Work>
auto without_gil(const Work& work) {
  const pybind11::gil_scoped_release released;
  return work();
}

}  // namespace archml
