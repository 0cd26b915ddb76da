#include "store/formats.h"

#include "core/home.h"

namespace ladle::store {

// Never edit one that has been released: add another.
std::vector<Migration> migrations() {
  return {
      {"CREATE TABLE IF NOT EXISTS ladle_jobs (name {name} PRIMARY KEY, command {text} NOT NULL,"
       " progress {text} NOT NULL, promise_token {text}, promise_target {text}, promise_progress {text})",
       "CREATE TABLE IF NOT EXISTS ladle_runs (job {name} NOT NULL, run BIGINT NOT NULL, started BIGINT NOT NULL,"
       " ended BIGINT, outcome {name} NOT NULL, row_count BIGINT, reached {text}, message {text},"
       " PRIMARY KEY (job, run))"},
      {"CREATE TABLE IF NOT EXISTS ladle_server_ids (kind {name} PRIMARY KEY, last_id BIGINT NOT NULL)",
       "CREATE TABLE IF NOT EXISTS ladle_server_links (id BIGINT PRIMARY KEY, definition {text} NOT NULL)",
       "CREATE TABLE IF NOT EXISTS ladle_server_jobs (id BIGINT PRIMARY KEY, definition {text} NOT NULL)",
       // NOLINTNEXTLINE(bugprone-suspicious-missing-comma): the statement takes two lines.
       "CREATE TABLE IF NOT EXISTS ladle_server_positions (job BIGINT PRIMARY KEY, progress {text} NOT NULL,"
       " promise_token {text}, promise_target {text}, promise_progress {text})",
       "CREATE TABLE IF NOT EXISTS ladle_server_runs (id BIGINT PRIMARY KEY, job BIGINT NOT NULL,"
       " created BIGINT NOT NULL, record {text} NOT NULL, UNIQUE (job, id))"},
      // NOLINTNEXTLINE(bugprone-suspicious-missing-comma): each statement takes several lines.
      {"CREATE TABLE IF NOT EXISTS ladle_sync_tables (sync {name} NOT NULL, name {name} NOT NULL,"
       " state {text} NOT NULL, progress {text} NOT NULL, promise_token {text}, promise_target {text},"
       " promise_progress {text}, PRIMARY KEY (sync, name))",
       "CREATE TABLE IF NOT EXISTS ladle_sync_runs (job {name} NOT NULL, run BIGINT NOT NULL, started BIGINT NOT NULL,"
       " ended BIGINT, outcome {name} NOT NULL, row_count BIGINT, reached {text}, message {text},"
       " PRIMARY KEY (job, run))"},
      // NOLINTNEXTLINE(bugprone-suspicious-missing-comma): two of the statements take several lines.
      {"CREATE TABLE IF NOT EXISTS ladle_runs_details (job {name} NOT NULL, run BIGINT NOT NULL,"
       " details {text} NOT NULL, PRIMARY KEY (job, run))",
       "CREATE TABLE IF NOT EXISTS ladle_sync_runs_details (job {name} NOT NULL, run BIGINT NOT NULL,"
       " details {text} NOT NULL, PRIMARY KEY (job, run))",
       "CREATE TABLE IF NOT EXISTS ladle_sync_status (sync {name} PRIMARY KEY, status {text} NOT NULL)"},
  };
}

db::Url default_url() { return {.engine = db::Engine::kSqlite, .database = ladle_home() + "/store.db"}; }

}  // namespace ladle::store
