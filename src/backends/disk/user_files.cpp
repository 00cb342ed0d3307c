// Arrays whose elements lie in a `.npy` file of the user's, and not in a scratch file.

#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "backends/disk/job.hpp"
#include "backends/disk/memory.hpp"
#include "backends/disk/settings.hpp"
#include "backends/disk/storage/file_block.hpp"
#include "core/npy_header.hpp"

namespace corewise {
namespace detail::disk {
namespace {

/// With the `path` it was opened by, changes to the array go to the file. Without one the file is
/// only borrowed, and the first change copies it.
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
  return is_on_disk(x) ? dynamic_cast<FileBlock*>(&block_of(x)) : nullptr;
}

}  // namespace

Array DiskMemory::load_in_place(const std::shared_ptr<InputFile>& file) const {
  return file->remaining() > cache_room() / 4 ? array_in(file, true, std::nullopt) : Array{};
}

/// That takes a scratch file which holds all of x and nothing else, and which no other process can
/// write to.
bool DiskMemory::save_by_naming(ReplacingFile& file, const NpyHeader& header,
                                const Array& x) const {
  const DiskJob job("save");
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

void DiskMemory::write_elements(const std::shared_ptr<const File>& file, std::int64_t start,
                                const NpyHeader& header, const Array& x) const {
  const DiskJob job("save");
  file->resize(start + x.nbytes());
  const auto block =
      std::make_shared<FileBlock>(x.nbytes(), FileBlock::Home{.region = {file, start}});
  copyto(array_over(block, x.dtype(), x.shape(), header.fortran_order, true), x);
}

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

}  // namespace corewise
