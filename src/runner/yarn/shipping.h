#pragma once

#include <span>
#include <string>

#include "storage/file_system.h"

/// The files that nodes need, in a folder of HDFS under names that come from their contents. So each is sent once, and
/// nodes keep their copies from one job to the next.
namespace ladle::yarn {

/// A tar file of this program's bundle (core/bundle.h).
Location ship_bundle(const Location& cache);

/// The jars on a class path, whose entries may end in *. Folders of classes are passed over.
std::vector<Location> ship_jars(std::span<const std::string> class_path, const Location& cache);

}  // namespace ladle::yarn
