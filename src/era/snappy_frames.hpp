#pragma once

#include <string>

namespace chainkeep::era {

/// The most that one frame may hold.
inline constexpr size_t most_frame_bytes = 65'536;

/// Reads Snappy's framing format, which its library leaves to its users, and checks each frame's CRC. It stops after
/// the frame with which it has `enough` bytes. Throws BadData.
std::string inflate_frames(std::string_view frames, size_t enough);

}  // namespace chainkeep::era
