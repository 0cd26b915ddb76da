#include "connector/part_task.h"

#include "connector/formats.h"
#include "connector/parcel.h"
#include "connector/part_writer.h"

namespace ladle {
namespace {

struct PartBrief {
  Location scratch;
  FormatOptions format;
  Schema stored;
  std::string basename;
  std::string task_mark;
  int64_t first_number = 0;
  int64_t inline_lob_limit = 0;
  bool validate = false;
};

/// Each file's name in the scratch folder, and in the target.
struct PartReceipt {
  std::pair<std::string, std::string> data;
  std::vector<std::pair<std::string, std::string>> large_objects;
};

class PartTaskSink final : public TaskSink {
 public:
  PartTaskSink(PartBrief brief, const TaskContext& context)
      : brief_(std::move(brief)), context_(context), format_(make_format(brief_.format)) {}

  Schema prepare(const Schema& /*offered*/) override { return brief_.stored; }

  std::unique_ptr<TaskWriter> open_writer(int /*task*/) override {
    const DirectorySpec spec{.format = brief_.format,
                             .basename = brief_.basename,
                             .task_mark = brief_.task_mark,
                             .validate = brief_.validate};
    // The name still begins and ends as the final one, by which a reader knows how the file was written.
    const DirectorySpec marked{.basename = brief_.basename + "-" + context_.attempt};
    const int64_t number = brief_.first_number + context_.number;
    receipt_.data = {part_name(marked, number, *format_), part_name(spec, number, *format_)};
    const auto create = [this](const std::string& name) {
      const std::string own = context_.attempt + "-" + name_of(name);
      receipt_.large_objects.emplace_back(own, name);
      return brief_.scratch.files->create(brief_.scratch.child(own).path);
    };
    return std::make_unique<PartWriter>(brief_.scratch.child(receipt_.data.first), spec, *format_,
                                        lob::Spiller(brief_.stored, brief_.inline_lob_limit, context_.number, create));
  }

  std::string receipt() override { return pack(receipt_); }

 private:
  PartBrief brief_;
  const TaskContext& context_;
  std::unique_ptr<Format> format_;
  PartReceipt receipt_;
};

}  // namespace

SinkTerms part_terms(const DirectorySpec& spec, const FormatOptions& format, const Schema& stored, int64_t first_number,
                     StagedDirectory& staged) {
  require_reach(spec.target);
  return {.brief = {.kind = Brief::kPartSink,
                    .details = pack(PartBrief{.scratch = staged.scratch(),
                                              .format = format,
                                              .stored = stored,
                                              .basename = spec.basename,
                                              .task_mark = spec.task_mark,
                                              .first_number = first_number,
                                              .inline_lob_limit = spec.inline_lob_limit,
                                              .validate = spec.validate})}};
}

std::unique_ptr<TaskSink> make_part_task_sink(const Brief& brief, const TaskContext& context) {
  return std::make_unique<PartTaskSink>(unpack<PartBrief>(brief.details, context.site), context);
}

AdoptedPart adopt_part(const std::string& receipt, StagedDirectory& staged) {
  const auto files = unpack<PartReceipt>(receipt);
  const Location scratch = staged.scratch();
  for (const auto& [own, name] : files.large_objects) staged.take(scratch.child(own), name);
  return {.file = scratch.child(files.data.first), .name = files.data.second};
}

}  // namespace ladle
