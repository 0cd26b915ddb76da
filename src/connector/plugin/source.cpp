#include "connector/plugin/source.h"

#include <algorithm>

#include "connector/text_columns.h"

namespace ladle::plugin {
namespace {

using Conversations = std::vector<std::shared_ptr<Conversation>>;

class PluginReader final : public Reader {
 public:
  PluginReader(std::string name, Schema schema, Json columns, Conversations lanes)
      : name_(std::move(name)), schema_(std::move(schema)), columns_(std::move(columns)), lanes_(std::move(lanes)) {}

  void read(int lane, const Split& split, LossLog& losses, const BatchHandler& handler) override {
    if (split.text.empty()) return;
    Conversation& conversation = *lanes_.at(lane);
    conversation.call("read", {{"split", Json::parse(split.text)}, {"columns", columns_}});
    const auto approve = [this](const Schema& sent) {
      const auto is_same = [](const Column& a, const Column& b) { return a.name == b.name && same_values(a, b); };
      if (!std::ranges::equal(sent, schema_, is_same))
        fail(ErrorKind::kData, "The plug-in {} sends other columns than it planned.", name_);
    };
    int64_t rows = 0;
    conversation.receive_rows(approve, losses, [&](Batch batch) {
      rows += batch.rows;
      handler(std::move(batch));
    });
    conversation.confirm_rows(rows);
  }

  void interrupt() noexcept override {
    for (const auto& lane : lanes_) lane->interrupt();
  }

 private:
  std::string name_;
  Schema schema_;
  Json columns_;
  Conversations lanes_;
};

class PluginSource final : public Source {
 public:
  PluginSource(Launch launch, const ReadRequest& request, std::stop_token stop)
      : launch_(std::move(launch)), readers_(request.readers), stop_(std::move(stop)), planner_(start()) {
    ask_for_plan(request.columns);
  }

  SourceFacts facts() override { return {.primary_key = key_}; }
  Declared declared() override {
    return {.columns = schema_,
            .detail = 1 + std::ranges::count_if(schema_, [](const Column& c) { return c.kind != Kind::kString; })};
  }

  void begin(const Demand& demand) override {
    if (demand.in_order) readers_ = 1;
    if (demand.columns) ask_for_plan(names_of(*demand.columns));
  }

  Schema schema() override { return schema_; }
  std::optional<int64_t> expected_rows() override { return expected_rows_; }

  ReadPlan plan(std::span<const Wish> /*wishes*/) override {
    const auto open = [this](const Packed& /*details*/, const TaskContext& context) {
      Conversations lanes{planner_};
      while (std::ssize(lanes) < context.lanes) lanes.push_back(start());
      return std::make_unique<PluginReader>(launch_.name, schema_, columns_, std::move(lanes));
    };
    return {.delivered = schema_,
            .key = key_columns(),
            .readers = std::min(readers_, static_cast<int>(splits_.size())),
            .open = open};
  }

  std::vector<Share> divide(int /*tasks*/) override { return {{.splits = splits_}}; }

 private:
  std::shared_ptr<Conversation> start() const { return std::make_shared<Conversation>(launch_, stop_); }

  // They only name a row in messages, so the other end need not ask for them.
  std::vector<size_t> key_columns() const {
    const auto is_sent = [this](const std::string& name) {
      return std::ranges::any_of(schema_, [&](const Column& column) { return equal_ignoring_case(column.name, name); });
    };
    if (!columns_.empty() && !std::ranges::all_of(key_, is_sent)) return {};
    return named_columns(schema_, key_, "The plug-in's key");
  }

  void ask_for_plan(const std::vector<std::string>& columns) {
    columns_ = columns;
    planner_->call("plan", {{"readers", readers_}, {"columns", columns_}});
    planner_->reply([this](const Json& said) {
      splits_.clear();
      for (const Json& split : said.at("splits").get<std::vector<Json>>()) splits_.push_back({split.dump()});
      key_ = said.value("key", std::vector<std::string>());
      if (said.contains("rows")) expected_rows_ = said.at("rows").get<int64_t>();
    });
    if (splits_.empty()) splits_.emplace_back();
    LossLog none;
    schema_ = planner_->receive_rows(
        [](const Schema&) {}, none,
        [this](const Batch&) { fail(ErrorKind::kData, "The plug-in {} sends rows with its plan.", launch_.name); });
  }

  Launch launch_;
  int readers_;
  std::stop_token stop_;
  std::shared_ptr<Conversation> planner_;
  /// Those that the other end wants, if it says.
  Json columns_;
  Schema schema_;
  std::vector<std::string> key_;
  std::vector<Split> splits_;
  std::optional<int64_t> expected_rows_;
};

}  // namespace

std::unique_ptr<Source> open_source(Launch launch, const ReadRequest& request, const std::stop_token& stop) {
  return std::make_unique<PluginSource>(std::move(launch), request, stop);
}

}  // namespace ladle::plugin
