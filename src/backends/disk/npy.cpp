// Between `.npy` files and arrays, on any back end.

#include <cstddef>
#include <cstdint>
#include <future>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "backends/disk/job.hpp"
#include "backends/disk/settings.hpp"
#include "backends/disk/storage/file_block.hpp"
#include "core/npy_header.hpp"
#include "operation/recorder.hpp"

namespace corewise {
namespace detail::disk {
namespace {

/// Without a path it is borrowed: changes to the array then leave the file as it is.
Array array_in(const std::shared_ptr<InputFile>& file, bool writeable,
               const std::optional<std::string>& path) {
  const NpyHeader header = read_npy_header(*file);
  const std::int64_t start = file->position();
  const std::int64_t bytes = element_count(header.shape) * itemsize(header.dtype);
  FileBlock::Home home{.region = {file, start},
                       .swapped_word = header.swapped ? itemsize(real_dtype(header.dtype)) : 0};
  if (path) {
    home.opened = std::make_shared<const OpenedFile>(*file, *path, start, start + bytes);
  } else {
    home.borrowed = std::make_shared<BorrowedFile>(*file, file->context());
  }
  return array_over(std::make_shared<FileBlock>(bytes, std::move(home)), header.dtype, header.shape,
                    header.fortran_order, writeable);
}

FileBlock* file_block_of(const Array& x) {
  return x.device().name() == "disk" ? dynamic_cast<FileBlock*>(&block_of(x)) : nullptr;
}

/// Makes the scratch file that holds all of `x` the saved one, if there is such a file and no
/// other process can write to it.
bool save_by_naming(ReplacingFile& file, const NpyHeader& header, const Array& x) {
  FileBlock* const block = file_block_of(x);
  if (block == nullptr || x.nbytes() != block->bytes() || x.nbytes() < smallest_own_file ||
      !(x.c_contiguous() || x.f_contiguous())) {
    return false;
  }
  const FileBlock::Home home = block->home();
  if (!home.is_scratch || home.forks != fork_count()) return false;
  const File& scratch = *home.region.file;
  if (!file.may_become(scratch)) return false;
  scratch.write_at(0, format_npy_header(header, header_room).data(), header_room);
  // The checksum is taken while the medium is written.
  auto syncing = std::async(std::launch::async, [&] { scratch.sync(); });
  const auto borrowed = std::make_shared<BorrowedFile>(scratch, file.context());
  syncing.get();
  if (!block->lend(borrowed) || !file.become(scratch)) return false;
  file.commit();
  borrowed->note_naming(scratch);
  return true;
}

}  // namespace
}  // namespace detail::disk

using detail::disk::FileBlock;

Array disk::open(const std::string& path, Mode mode) {
  const auto file = std::make_shared<detail::InputFile>("open", path, mode == Mode::update);
  return detail::disk::array_in(file, mode == Mode::update, path);
}

void disk::flush(const Array& x) {
  const FileBlock* const block = detail::disk::file_block_of(x);
  const FileBlock::Home home = block != nullptr ? block->home() : FileBlock::Home{};
  if (home.region.file && !home.is_scratch) home.region.file->sync();
  if (home.opened && x.writeable()) home.opened->check_path(*home.region.file);
}

Array Namespace::load(const std::string& path) const {
  const auto file = std::make_shared<detail::InputFile>("load", path);
  if (device_.name() == "disk" && file->remaining() > detail::disk::cache_room() / 4) {
    detail::ArrayState own = detail::disk::array_in(file, true, std::nullopt).state();
    own.scope = detail::current_scope();
    return detail::make_array(std::move(own));
  }
  const detail::NpyHeader header = detail::read_npy_header(*file);
  const Array x = backend("native").empty(header.shape, header.dtype,
                                          header.fortran_order ? Order::F : Order::C);
  std::byte* const data = detail::address_of(x.state()).host();
  file->read(data, x.nbytes());
  if (header.swapped)
    detail::disk::swap_words(data, x.nbytes(), itemsize(detail::real_dtype(header.dtype)));
  // Any byte but 0 is true, and C++ allows only 1.
  if (header.dtype == bool_) not_equal(view_as(x, uint8), 0, {.out = x});
  return x.to_device(device_);
}

void save(const std::string& path, const Array& x) {
  detail::require_values(x);
  const detail::Unrecorded unrecorded;
  const detail::NpyHeader header{.dtype = x.dtype(),
                                 .fortran_order = x.f_contiguous() && !x.c_contiguous(),
                                 .shape = x.shape()};
  const std::string start = detail::format_npy_header(header);
  const auto file = std::make_shared<detail::ReplacingFile>(
      "save", path.ends_with(".npy") ? path : path + ".npy");
  if (x.device().name() != "disk") {
    Array packed = x.to_device("native");
    if (!header.fortran_order && !packed.c_contiguous()) packed = packed.copy();
    const detail::LongCall long_call;
    file->write_at(0, start.data(), std::ssize(start));
    file->write_at(std::ssize(start), packed.untyped_data(), packed.nbytes());
  } else {
    const detail::disk::Job job("save");
    if (detail::disk::save_by_naming(*file, header, x)) return;
    file->write_at(0, start.data(), std::ssize(start));
    file->resize(std::ssize(start) + x.nbytes());
    const auto block = std::make_shared<FileBlock>(
        x.nbytes(), FileBlock::Home{.region = {file, std::ssize(start)}});
    copyto(detail::disk::array_over(block, x.dtype(), x.shape(), header.fortran_order, true), x);
  }
  file->commit();
}

}  // namespace corewise
