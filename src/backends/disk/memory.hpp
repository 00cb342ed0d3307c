#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "api/npy.hpp"
#include "core/array_state.hpp"
#include "dispatch/limited_memory.hpp"

namespace corewise::detail::disk {

/// Its handles point to a `DiskBlock` each. The functions for `.npy` files are in user_files.cpp.
class DiskMemory final : public FileMemory, public StreamedMemory {
 public:
  bool is_host() const override { return false; }
  Sharing sharing(void* a, void* b) const override;
  Buffer allocate(std::int64_t bytes) const override;
  Buffer adopt(void* block, std::shared_ptr<const void> owner) const override;
  void read(Address from, void* to, std::int64_t bytes) const override;
  void write(const void* from, Address to, std::int64_t bytes) const override;
  std::int64_t working_bytes() const override;
  void for_each_tile(std::string_view function, const std::vector<Array>& arrays, double bytes_each,
                     const TileFunction& use) const override;

  Array load_in_place(const std::shared_ptr<InputFile>& file) const override;
  bool save_by_naming(ReplacingFile& file, const NpyHeader& header, const Array& x) const override;
  void write_elements(const std::shared_ptr<const File>& file, std::int64_t start,
                      const NpyHeader& header, const Array& x) const override;
};

inline bool is_on_disk(const Array& x) { return FileMemory::of(*x.state().backend) != nullptr; }

}  // namespace corewise::detail::disk
