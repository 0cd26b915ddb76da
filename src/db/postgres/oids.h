#pragma once

#include <cstdint>

/// The object ids of built-in types, which are the same on every server.
namespace ladle::db::postgres {

inline constexpr uint32_t kBooleanOid = 16;
inline constexpr uint32_t kByteaOid = 17;
inline constexpr uint32_t kOneByteOid = 18;  // "char"
inline constexpr uint32_t kNameOid = 19;
inline constexpr uint32_t kInt8Oid = 20;
inline constexpr uint32_t kInt2Oid = 21;
inline constexpr uint32_t kInt4Oid = 23;
inline constexpr uint32_t kTextOid = 25;
inline constexpr uint32_t kOidOid = 26;
inline constexpr uint32_t kTidOid = 27;
inline constexpr uint32_t kJsonOid = 114;
inline constexpr uint32_t kXmlOid = 142;
inline constexpr uint32_t kFloat4Oid = 700;
inline constexpr uint32_t kFloat8Oid = 701;
inline constexpr uint32_t kMoneyOid = 790;
inline constexpr uint32_t kCharOid = 1042;
inline constexpr uint32_t kVarcharOid = 1043;
inline constexpr uint32_t kDateOid = 1082;
inline constexpr uint32_t kTimeOid = 1083;
inline constexpr uint32_t kTimestampOid = 1114;
inline constexpr uint32_t kInstantOid = 1184;  // timestamptz
inline constexpr uint32_t kIntervalOid = 1186;
inline constexpr uint32_t kTimeWithZoneOid = 1266;
inline constexpr uint32_t kBitOid = 1560;
inline constexpr uint32_t kVarbitOid = 1562;
inline constexpr uint32_t kNumericOid = 1700;
inline constexpr uint32_t kUuidOid = 2950;
inline constexpr uint32_t kJsonbOid = 3802;

}  // namespace ladle::db::postgres
