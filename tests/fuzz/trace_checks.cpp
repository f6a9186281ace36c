#include "checks.hpp"
#include "codec/json.hpp"
#include "codec/json_tokenizer.hpp"
#include "execution/traces/loader.hpp"

namespace chainkeep::fuzz {
namespace {

/// Writes down every token.
struct Transcript : JsonHandler {
    void open(std::string_view key, Container container) override {
        text += fmt::format("{}{}(", json_string(key), std::to_underlying(container));
    }
    void close() override { text += ')'; }
    void scalar(std::string_view key, std::string_view value) override {
        text += json_string(key) + json_string(value);
    }

    std::string text;
};

std::optional<std::string> tokens_of(std::string_view input, size_t step) {
    return attempt([&] {
        Transcript transcript;
        JsonTokenizer tokenizer(transcript, JsonDocument::deepest);
        for (size_t at = 0; at < input.size(); at += step) tokenizer.feed(input.substr(at, step));
        tokenizer.finish();
        return transcript.text;
    });
}

}  // namespace

bool check_traces(std::string_view input) {
    const auto tokens = tokens_of(input, input.size());
    require(tokens == tokens_of(input, 1) && tokens == tokens_of(input, 7));
    require(tokens || !attempt([&] { return JsonDocument(input).root().is_null(); }));

    // So little is known of its transaction that most trees get as far as their rows.
    const execution::TracedBlock block{
        .transactions = {{.from = Address{1}, .to = Address{2}, .gas = no_end, .logs = {}}}};
    const execution::Chain chain{1337};
    Batch batch([](const Rows& /*rows*/) {});
    const auto parse = [&] {
        const auto parser = execution::trace_parser(chain, block, {.raw = true, .derived = true}, batch);
        parser->feed(input);
        return parser->finish();
    };
    return attempt<NotKept>([&] { return attempt(parse).has_value(); }).value_or(false);
}

}  // namespace chainkeep::fuzz
