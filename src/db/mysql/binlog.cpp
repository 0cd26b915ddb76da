#include "db/mysql/binlog.h"

#include <zlib-ng.h>

#include <algorithm>

#include "core/stream_decoder.h"
#include "types/print.h"

namespace ladle::db::mysql {
namespace {

enum EventType : uint8_t {
  kQuery = 2,
  kRotate = 4,
  kFormat = 15,
  kXid = 16,
  kLoadData = 18,
  kTableMap = 19,
  kOldRows = 23,  // Inserts, and then updates and deletes, as with the other kinds of rows.
  kIncident = 26,
  kHeartbeat = 27,
  kRows = 30,
  kGtid = 33,
  kAnonymousGtid = 34,
  kXaPrepare = 38,
  kPartialUpdate = 39,
  kPayload = 40,
  kNewHeartbeat = 41,
  kTaggedGtid = 42,
  kMariaGtid = 162,
  kCompressedQuery = 165,
  kCompressedOldRows = 166,
  kCompressedRows = 169,
};

// Those that describe the log, or only come with a statement.
constexpr auto kHarmlessEvents = std::to_array<uint8_t>({
    kRotate,
    kFormat,
    3,    // STOP
    5,    // INTVAR
    9,    // APPEND_BLOCK
    11,   // DELETE_FILE
    13,   // RAND
    14,   // USER_VAR
    17,   // BEGIN_LOAD_QUERY
    28,   // IGNORABLE
    29,   // ROWS_QUERY
    35,   // PREVIOUS_GTIDS
    36,   // TRANSACTION_CONTEXT
    37,   // VIEW_CHANGE
    160,  // ANNOTATE_ROWS
    161,  // BINLOG_CHECKPOINT
    163,  // GTID_LIST
    164,  // START_ENCRYPTION
});
constexpr size_t kEventHeader = 19;
constexpr size_t kChecksumBytes = 4;
constexpr size_t kLargestEvent = size_t{1} << 30;
constexpr size_t kMostPreparedBytes = size_t{32} << 20;

// The type of the inserts that are logged like those rows, or 0.
uint8_t kind_of_rows(uint8_t type) {
  for (const uint8_t first : {kOldRows, kRows, kCompressedOldRows, kCompressedRows}) {
    if (type >= first && type < first + 3) return first;
  }
  return 0;
}

bool ends_in_checksum(std::string_view event) {
  const size_t size = event.size() - kChecksumBytes;
  return zng_crc32_z(0, reinterpret_cast<const uint8_t*>(event.begin()), size) == load_little<uint32_t>(&event[size]);
}

// `take` is called as the bytes come, and removes those that it has used.
void inflate(Compression method, std::string_view packed, ByteBuffer& plain, const std::function<void()>& take) {
  constexpr size_t kStep = size_t{256} << 10;
  const auto decoder = make_stream_decoder(method);
  for (bool has_more = true; has_more && !decoder->is_finished();) {
    char* const to = plain.reserve(kStep);
    const size_t offered = packed.size();
    const std::optional<size_t> written = decoder->step(packed, {to, kStep});
    if (!written || plain.size() > kLargestEvent) fail_malformed_event();
    plain.commit(to + *written);
    has_more = packed.size() < offered || *written > 0;
    take();
  }
}

// MariaDB puts the plain length first, after a byte that says how long that is.
ByteBuffer inflate_mariadb(EventBytes bytes) {
  const uint64_t size = bytes.big(bytes.byte() & 7U);
  ByteBuffer plain;
  inflate(Compression::kZlib, bytes.rest(), plain, [] {});
  if (plain.size() != size) fail_malformed_event();
  return plain;
}

// The ones at the low end of the first byte count the bytes that follow it.
uint64_t take_varying(EventBytes& bytes) {
  const uint8_t first = bytes.byte();
  const int more = std::countr_one(first);
  return more == 8 ? bytes.little(8) : ((bytes.little(more) << 8) | first) >> (more + 1);
}

std::string uuid_text(std::string_view bytes) {
  std::array<char, 36 + kPadding> text{};
  return {text.data(), print_uuid(text.data(), bytes)};
}

struct Gtid {
  std::string source;
  uint64_t number = 0;
};

// After a version, a size and the last field that matters, each field follows its number.
Gtid take_tagged_gtid(EventBytes& body) {
  for (int i = 0; i < 6; ++i) take_varying(body);
  std::string uuid;
  while (uuid.size() < 16) uuid += static_cast<char>(take_varying(body));
  if (take_varying(body) != 2) fail_malformed_event();
  Gtid gtid{.source = uuid_text(uuid), .number = take_varying(body) / 2};
  if (take_varying(body) != 3) fail_malformed_event();
  const std::string_view tag = body.take(take_varying(body));
  if (!std::ranges::all_of(tag, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }))
    fail_malformed_event();
  if (!tag.empty()) gtid.source += ":" + lower(tag);
  return gtid;
}

}  // namespace

Binlog::Binlog(std::vector<Table> tables, BinlogPosition start, Habits habits)
    : tables_(std::move(tables)), habits_(habits), reached_(std::move(start)) {
  for (size_t i = 0; i < tables_.size(); ++i) {
    const DeclaredTable& table = tables_[i].declared;
    concerns_[key_of(table.name.schema, table.name.name)].own.push_back(i);
    for (const Cascade& cascade : table.cascades)
      concerns_[key_of(cascade.parent.schema, cascade.parent.name)].children.emplace_back(i, &cascade);
  }
}

std::pair<std::string, std::string> Binlog::key_of(std::string_view schema, std::string_view name) const {
  if (habits_.ignores_case) return {lower(schema), lower(name)};
  return {std::string(schema), std::string(name)};
}

Binlog::Step Binlog::take(std::string_view event, ChangeHandler& handler) {
  if (event.size() < kEventHeader) fail_malformed_event();
  const uint8_t type = event[4];
  if (type == kHeartbeat || type == kNewHeartbeat) return is_open_ ? Step::kInTransaction : Step::kHeartbeat;
  std::string_view body = event.substr(kEventHeader);
  if (type == kFormat) {
    has_checksums_ = event[event.size() - kChecksumBytes - 1] == 1;
  } else if (has_checksums_.value_or(true)) {
    const bool is_intact = body.size() >= kChecksumBytes && ends_in_checksum(event);
    // The file that a rotation leads to may differ from the one before.
    if (!is_intact && type != kRotate) fail_malformed_event();
    if (is_intact) body.remove_suffix(kChecksumBytes);
  }
  note_place(type, event, body);
  if (type == kGtid || type == kAnonymousGtid || type == kTaggedGtid || type == kMariaGtid) {
    begin(type, event, EventBytes(body), handler);
  } else if (type == kIncident) {
    for (size_t i = 0; i < tables_.size(); ++i) {
      if (reached_.covers(tables_[i].position)) handler.doubt(i, "the server says that its log lacks some changes");
    }
  } else if (!std::ranges::contains(kHarmlessEvents, type)) {
    if (!is_open_) fail(ErrorKind::kData, "The binary log has an event of type {} outside any transaction.", type);
    dispatch(type, body, handler);
  }
  if (is_open_) return Step::kInTransaction;
  if (reached_.form() == BinlogPosition::Form::kFile && !file_.empty())
    reached_.unite(BinlogPosition::of_file(reached_.server(), file_, offset_));
  return Step::kBetween;
}

// An event has only the low half of its offset. One that the server made up for us has none.
void Binlog::note_place(uint8_t type, std::string_view header, std::string_view body) {
  if (type == kRotate) {
    EventBytes bytes(body);
    offset_ = bytes.little<uint64_t>();
    file_ = bytes.rest();
  } else if (const auto low = load_little<uint32_t>(&header[13]); low != 0 && (type != kFormat || low > offset_)) {
    offset_ += static_cast<uint32_t>(low - offset_);
  }
}

void Binlog::begin(uint8_t type, std::string_view header, EventBytes body, ChangeHandler& handler) {
  constexpr uint8_t kStandalone = 1;
  constexpr uint8_t kPreparesXa = 64;
  constexpr size_t kClockBytes = 17;
  // A server drops from its log a transaction that it did not finish.
  if (is_open_) doubt_all("the log has a transaction with no end", handler);
  is_open_ = true;
  awaits_commit_ = is_preparing_ = false;
  Transaction shown{.time = load_little<uint32_t>(header.begin()) * kMicrosPerSecond};
  if (type == kMariaGtid) {
    const auto number = body.little<uint64_t>();
    shown.shown = fmt::format("{}-{}-{}", body.little<uint32_t>(), load_little<uint32_t>(&header[5]), number);
    transaction_ = BinlogPosition::of_domains(shown.shown);
    const uint8_t flags = body.byte();
    awaits_commit_ = (flags & kStandalone) == 0;
    is_preparing_ = (flags & kPreparesXa) != 0;
  } else {
    Gtid gtid;
    if (type == kTaggedGtid) {
      gtid = take_tagged_gtid(body);
    } else {
      body.take(1);
      gtid = {.source = uuid_text(body.take(16)), .number = body.little<uint64_t>()};
      if (body.rest().size() >= kClockBytes + 7)
        shown.time = EventBytes(body.rest().substr(kClockBytes)).little(7) & low_bits(55);
    }
    if (reached_.form() == BinlogPosition::Form::kFile) {
      transaction_ = BinlogPosition::of_file(reached_.server(), file_, offset_);
      shown.shown = fmt::format("{}:{}", file_.substr(file_.rfind('.') + 1), offset_ - header.size());
    } else {
      (transaction_ = {}).add(gtid.source, gtid.number);
      shown.shown = fmt::format("{}:{}", gtid.source, gtid.number);
    }
  }
  // Only numbers that rise tell which transactions a table has.
  if (type == kMariaGtid && reached_.covers(transaction_)) {
    for (size_t i = 0; i < tables_.size(); ++i) handler.doubt(i, "the log's GTIDs are out of order (gtid_strict_mode)");
  }
  handler.begin(shown);
}

void Binlog::end() {
  reached_.unite(transaction_);
  is_open_ = false;
  touched_.clear();
  constexpr size_t kMostMapsKept = 1000;
  if (mapped_.size() > kMostMapsKept) mapped_.clear();
}

void Binlog::dispatch(uint8_t type, std::string_view body, ChangeHandler& handler) {
  const bool is_rows = type == kPartialUpdate || kind_of_rows(type) != 0;
  if (is_preparing_ && (is_rows || type == kTableMap)) {
    held_bytes_ += body.size();
    if (held_bytes_ <= kMostPreparedBytes) preparing_.emplace_back(type, body);
  } else if (is_rows) {
    take_rows(type, EventBytes(body), handler);
  } else if (type == kTableMap) {
    take_map(EventBytes(body));
  } else if (type == kQuery || type == kCompressedQuery) {
    take_query(EventBytes(body), type == kCompressedQuery, handler);
  } else if (type == kPayload) {
    take_payload(EventBytes(body), handler);
  } else if (type == kXaPrepare) {
    prepare_xa(EventBytes(body), handler);
    end();
  } else if (type == kXid) {
    end();
  } else {
    doubt_all(type == kLoadData ? "LOAD DATA was logged as a statement (binlog_format)"
                                : fmt::format("the log has an event of the unknown type {}", type),
              handler);
  }
}

// Fields with their lengths, up to one of type 0, and then whole events with no checksums.
void Binlog::take_payload(EventBytes body, ChangeHandler& handler) {
  constexpr uint64_t kMethodField = 2;
  bool is_zstd = true;
  for (uint64_t field = 0; (field = take_packed(body)) != 0;) {
    EventBytes value(body.take(take_packed(body)));
    if (field == kMethodField) is_zstd = take_packed(value) == 0;
  }
  ByteBuffer events;
  const auto take_whole_events = [&] {
    std::string_view rest = events.view();
    for (size_t size = 0; rest.size() >= kEventHeader && (size = load_little<uint32_t>(&rest[9])) <= rest.size();
         rest.remove_prefix(size)) {
      const uint8_t type = rest[4];
      if (size < kEventHeader || type == kPayload) fail_malformed_event();
      if (!std::ranges::contains(kHarmlessEvents, type))
        dispatch(type, rest.substr(kEventHeader, size - kEventHeader), handler);
    }
    events.drop_front(events.size() - rest.size());
  };
  if (is_zstd) {
    inflate(Compression::kZstd, body.rest(), events, take_whole_events);
  } else {
    events.append(body.rest());
    take_whole_events();
  }
  if (events.size() > 0 || is_open_) fail_malformed_event();
}

void Binlog::take_query(EventBytes body, bool is_compressed, ChangeHandler& handler) {
  body.take(8);
  const size_t name_bytes = body.byte();
  body.take(2);
  body.take(body.little<uint16_t>());
  const std::string database(body.take(name_bytes));
  body.take(1);
  const ByteBuffer plain = is_compressed ? inflate_mariadb(body) : ByteBuffer();
  act(understand_statement(is_compressed ? plain.view() : body.rest(), database), handler);
  if (is_open_ && !awaits_commit_) end();
}

void Binlog::act(const LoggedStatement& statement, ChangeHandler& handler) {
  using enum LoggedStatement::Effect;
  switch (statement.effect) {
    case kNone: return;
    case kXaStart: is_preparing_ = true; [[fallthrough]];
    case kBegin: awaits_commit_ = true; return;
    case kXaEnd: xid_ = statement.xid; return;
    case kXaCommit:
      commit_xa(statement.xid, handler);
      awaits_commit_ = false;
      return;
    case kXaRollBack: forget_xa(statement.xid); [[fallthrough]];
    case kCommit: awaits_commit_ = false; return;
    case kRollBack: awaits_commit_ = false; [[fallthrough]];
    case kRollBackPart:
      // The log keeps such rows only if a table that cannot roll back was written too.
      if (is_preparing_) held_bytes_ += kMostPreparedBytes + 1;
      for (const Concern* concern : touched_) doubt(*concern, "rows in the log were rolled back", handler);
      return;
    case kUnknown: doubt_all("a change was logged as a statement (binlog_format)", handler); return;
    case kTruncate:
    case kAlter: break;
  }
  for (const TableName& table : statement.tables) {
    const auto key = key_of(table.schema, table.name);
    for (auto at = concerns_.lower_bound(key); at != concerns_.end() && at->first.first == key.first; ++at) {
      if (!table.name.empty() && at->first != key) break;
      if (statement.effect == kAlter)
        doubt(at->second, fmt::format("'{}' was altered, renamed or dropped", at->first.second), handler);
      for (const size_t i : at->second.own) {
        if (statement.effect == kTruncate && lacks_transaction(i)) handler.take(i, Change::kTruncate, {}, {});
      }
    }
  }
}

void Binlog::prepare_xa(EventBytes body, ChangeHandler& handler) {
  if (held_bytes_ > kMostPreparedBytes) {
    prepared_.clear();
  } else {
    prepared_[xid_] = std::move(preparing_);
  }
  preparing_.clear();
  is_preparing_ = false;
  // Its first byte says that it commits in one phase.
  if (body.byte() != 0) commit_xa(xid_, handler);
  if (prepared_.empty()) held_bytes_ = 0;
}

void Binlog::commit_xa(const std::string& xid, ChangeHandler& handler) {
  const auto found = prepared_.find(xid);
  if (found == prepared_.end()) {
    doubt_all("an XA transaction committed whose rows were no longer at hand", handler);
    return;
  }
  for (const auto& [type, body] : found->second) dispatch(type, body, handler);
  forget_xa(xid);
}

void Binlog::forget_xa(const std::string& xid) {
  const auto events = prepared_.extract(xid);
  if (!events) return;
  for (const auto& [type, body] : events.mapped()) held_bytes_ -= body.size();
}

void Binlog::take_map(EventBytes body) {
  const uint64_t id = body.little(6);
  body.take(2);
  Mapped& mapped = mapped_[id];
  if (mapped.map == body.rest()) return;
  mapped = {.map = std::string(body.rest())};
  const std::string_view schema = body.take(body.byte());
  body.take(1);
  const auto found = concerns_.find(key_of(schema, body.take(body.byte())));
  body.take(1);
  if (found == concerns_.end()) return;
  mapped.concern = &found->second;
  try {
    mapped.rows.emplace(body, habits_.json_style);
  } catch (const NeedsCopy&) {
    mapped.rows.reset();
  }
}

void Binlog::take_rows(uint8_t type, EventBytes body, ChangeHandler& handler) {
  const auto found = mapped_.find(body.little(6));
  if (found == mapped_.end()) {
    doubt_all("the log has rows of an unknown table", handler);
    return;
  }
  if (found->second.concern == nullptr) return;
  const Concern& concern = *found->second.concern;
  std::optional<LoggedRows>& rows = found->second.rows;
  touched_.insert(&concern);
  if (!rows || type == kPartialUpdate) {
    doubt(concern,
          rows ? "only part of a JSON value was logged (binlog_row_value_options)"
               : "the log has a column of an unknown type",
          handler);
    return;
  }
  const uint8_t first = kind_of_rows(type);
  const auto change = static_cast<Change>(type - first);
  body.take(2);
  if (first == kRows || first == kCompressedRows) body.take(body.little<uint16_t>() - size_t{2});
  const LoggedRows::Images images = rows->take_images(change, body);
  const ByteBuffer plain = first >= kCompressedOldRows ? inflate_mariadb(body) : ByteBuffer();
  if (first >= kCompressedOldRows) body = EventBytes(plain.view());
  try {
    for (const auto& [child, cascade] : concern.children) {
      if (!lacks_transaction(child)) continue;
      if ((change == Change::kDelete && cascade->on_delete) ||
          (change == Change::kUpdate && rows->changes_any(images, body, cascade->on_update)))
        handler.doubt(
            child, fmt::format("a change to '{}' may have cascaded to it, which is not logged", cascade->parent.name));
    }
    for (const size_t i : concern.own) {
      if (!lacks_transaction(i)) continue;
      rows->read(change, images, body, tables_[i].declared, tables_[i].followed,
                 [&](Values before, Values after) { handler.take(i, change, before, after); });
    }
  } catch (const NeedsCopy& reason) {
    doubt(concern, reason.what(), handler);
  }
}

void Binlog::doubt(const Concern& concern, const std::string& why, ChangeHandler& handler) const {
  std::vector<size_t> all = concern.own;
  all.append_range(std::views::keys(concern.children));
  for (const size_t i : all) {
    if (lacks_transaction(i)) handler.doubt(i, why);
  }
}

void Binlog::doubt_all(const std::string& why, ChangeHandler& handler) const {
  for (const auto& [name, concern] : concerns_) doubt(concern, why, handler);
}

}  // namespace ladle::db::mysql
