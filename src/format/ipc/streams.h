#pragma once

#include "format/ipc.h"

namespace ladle::ipc {

std::unique_ptr<StreamWriter> make_writer(const Schema& schema, Send send);
std::unique_ptr<StreamReader> make_reader(Receive receive);

}  // namespace ladle::ipc
