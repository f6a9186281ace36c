#pragma once

#include <string>
#include <vector>

namespace chainkeep {
struct Finding;
}

namespace chainkeep::api {

/// How a printed command names a store.
struct StoreFlags {
    /// They end the command, and hold no password.
    std::string text;
    /// What a variable in them stands for, if there is one.
    std::string note;

    /// What a reader must know to run the commands of `findings`.
    std::vector<std::string> notes_for(const std::vector<Finding>& findings) const;
};

}  // namespace chainkeep::api
