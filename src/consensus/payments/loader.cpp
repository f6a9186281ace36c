#include "consensus/payments/loader.hpp"

#include "consensus/payments/proposals.hpp"

namespace chainkeep::consensus {
namespace {

struct Paid {
    const Proposal& proposal;
    std::optional<Wei> priority_fees;
    std::string_view method;
    std::optional<Address> recipient;
    std::optional<Wei> amount;
};

using Row = const SubjectItem<Paid>&;

Uint256 widened(Wei amount) {
    return Uint256::from_decimal(fmt::to_string(amount));
}

template <class Value>
std::optional<Value> of_payload(Row row, Value PayloadFacts::* field) {
    const auto& payload = row.item.proposal.payload;
    return payload ? std::optional((*payload).*field) : std::nullopt;
}

const auto raw = raw_table("proposer_payments");

const auto table = slot_table<Subject, Paid>(
    "proposer_payments",
    "What each block paid its proposer on the execution layer, from the merge on. Where a payload was withheld, the "
    "columns about it are NULL.",
    {},
    {
        {"proposer_index", "The proposer.", [](Row r) { return r.item.proposal.proposer_index; }},
        {"block_number", "The payload's number.", [](Row r) { return of_payload(r, &PayloadFacts::number); }},
        {"block_hash", "The payload's hash.", [](Row r) { return of_payload(r, &PayloadFacts::hash); }},
        {"priority_fees", "The wei that its transactions paid above the base fee.",
         [](Row r) { return r.item.priority_fees.transform(widened); }},
        {"fee_recipient", "Who got those fees.", [](Row r) { return of_payload(r, &PayloadFacts::fee_recipient); }},
        {"method", "`own_block`, `builder_transfer` or `bid`.", [](Row r) { return r.item.method; }},
        {"payment", "The wei that the proposer was paid; NULL for a bid whose payload was withheld.",
         [](Row r) { return r.item.amount.transform(widened); }},
        {"payment_recipient", "The address that it was paid to.", [](Row r) { return r.item.recipient; }},
    },
    {"proposer_index"});

Paid paid_for(const Proposal& proposal, Json receipts) {
    if (proposal.payload) {
        const auto [fees, method, recipient, amount] = payment_of(*proposal.payload, receipts, proposal.bid);
        return {proposal, fees, method, recipient, amount};
    }
    // A builder that withholds still pays if the block had enough votes, which only the state knows.
    if (proposal.bid) return {proposal, std::nullopt, "bid", proposal.bid->fee_recipient};
    return {proposal, std::nullopt, "own_block", std::nullopt, 0};
}

class ReceiptsParser : public ReplyParser {
  public:
    ReceiptsParser(const Subject& subject, const Proposal& proposal, const Scope& scope, Batch& batch)
        : subject_(subject), proposal_(proposal), keeps_raw_(scope.raw), batch_(batch) {}

    void feed(std::string_view bytes) override { result_ += bytes; }
    bool has_added_rows() const override { return false; }

    std::string finish() override {
        batch_.add(table, {subject_, paid_for(proposal_, JsonDocument(result_).root()), 0});
        std::string hash = payload_hash({result_});
        if (keeps_raw_) batch_.add(raw, {subject_, {result_, hash}, 0});
        return hash;
    }

  private:
    Subject subject_;
    const Proposal& proposal_;
    bool keeps_raw_;
    Batch& batch_;
    std::string result_;
};

class ReceiptsQuestion : public Question {
  public:
    ReceiptsQuestion(const Subject& subject, Proposal proposal) : subject_(subject), proposal_(std::move(proposal)) {}

    Position position() const override { return subject_.position; }
    Position position_at_node() const override { return proposal_.payload ? proposal_.payload->number : 0; }

    std::optional<std::string_view> known_reply() const override {
        return proposal_.payload && !proposal_.payload->transactions.empty() ? std::nullopt : std::optional("[]");
    }

    std::vector<Request> requests() const override {
        const PayloadFacts& payload = proposal_.payload.value();
        return {{"eth_getBlockReceipts", fmt::format(R"(["{}"])", to_hex(payload.hash))},
                {"eth_getBlockReceipts", fmt::format(R"(["{:#x}"])", payload.number)}};
    }

    std::unique_ptr<ReplyParser> parser(const Scope& scope, Batch& batch) const override {
        return std::make_unique<ReceiptsParser>(subject_, proposal_, scope, batch);
    }

  private:
    Subject subject_;
    Proposal proposal_;
};

std::string filter_of(const LoaderOptions& options) {
    return option_of(options, Filters::option);
}

LoaderOptions options_of(std::string_view filter) {
    LoaderOptions options;
    set_option(options, Filters::option, filter);
    return options;
}

}  // namespace

const LoaderInfo& payments_info() {
    static const LoaderInfo info{
        .name = "proposer_payments", .version = 1, .raw = &raw, .derived = {&table}, .inputs = {"blocks"}};
    return info;
}

LoaderOptions PaymentsLoader::options_at(Stage /*stage*/, const LoaderOptions& wanted) const {
    return options_of(filter_of(wanted));
}

bool PaymentsLoader::covers(const LoaderOptions& stored, const LoaderOptions& wanted) const {
    return network_.filters->covers(filter_of(stored), filter_of(wanted));
}

Position PaymentsLoader::first_affected(const LoaderOptions& stored, const LoaderOptions& wanted) const {
    return network_.filters->first_duty_added(filter_of(stored), filter_of(wanted));
}

LoaderOptions PaymentsLoader::unite(LoaderOptions one, const LoaderOptions& other) const {
    return options_of(network_.filters->unite(filter_of(one), filter_of(other)));
}

Questions PaymentsLoader::questions(Range units, const LoaderOptions& options, const StoredInputs& stored) const {
    const ValidatorFilter& proposers = network_.filters->of(filter_of(options));
    Questions found;
    for (Proposal& proposal : stored_proposals(stored.scan, units, proposers)) {
        const Subject subject{proposal.slot, *network_.spec, proposers, {}};
        found.push_back(std::make_unique<ReceiptsQuestion>(subject, std::move(proposal)));
    }
    return found;
}

}  // namespace chainkeep::consensus
