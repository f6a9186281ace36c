// ClickHouse's exceptions, and the HTTP status that a server gives each.

/** By the name that ends an exception's message. All others are a 500. */
const STATUSES: [number, RegExp][] = [
  [400, /^CANNOT_PARSE_(TEXT|ESCAPE_SEQUENCE|QUOTED_STRING|DATE|DATETIME|NUMBER|IPV[46]|UUID)$/],
  [400, /^CANNOT_(PARSE_DOMAIN_VALUE_FROM_STRING|PARSE_INPUT_ASSERTION_FAILED|COMPILE_REGEXP)$/],
  [400, /^(BAD_ARGUMENTS|SYNTAX_ERROR|INCORRECT_DATA|TYPE_MISMATCH|VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE)$/],
  [400, /^((DUPLICATE|ILLEGAL|THERE_IS_NO)_COLUMN|TOO_(DEEP|BIG)_AST)$/],
  [403, /^AUTHENTICATION_FAILED$/],
  [404, /^UNKNOWN_(TABLE|(AGGREGATE_)?FUNCTION|IDENTIFIER|TYPE|STORAGE|DATABASE(_ENGINE)?|SETTING|FORMAT|ROLE)$/],
  [408, /^TIMEOUT_EXCEEDED$/],
  [413, /^QUERY_IS_TOO_LARGE$/],
  [501, /^NOT_IMPLEMENTED$/],
  [503, /^(SOCKET_TIMEOUT|CANNOT_OPEN_FILE|CANNOT_SCHEDULE_TASK)$/],
];

/** The exceptions that the front raises itself. */
const CODES = {
  CANNOT_READ_ALL_DATA: 33,
  NOT_IMPLEMENTED: 48,
  SYNTAX_ERROR: 62,
  CANNOT_DECOMPRESS: 271,
  AUTHENTICATION_FAILED: 516,
  STD_EXCEPTION: 1001,
};

export class ClickHouseError extends Error {
  /** What the query had put out when it failed. */
  output: Uint8Array = new Uint8Array();

  static named(name: keyof typeof CODES, text: string): ClickHouseError {
    return new ClickHouseError(`Code: ${CODES[name]}. DB::Exception: ${text}. (${name})`);
  }

  static from(error: unknown): ClickHouseError {
    if (error instanceof ClickHouseError) return error;
    const text = error instanceof Error ? error.message : String(error);
    return /^Code: \d+/.test(text) ? new ClickHouseError(text.trimEnd()) : ClickHouseError.named("STD_EXCEPTION", text);
  }

  get code(): number {
    return Number(/\d+/.exec(this.message)?.[0]);
  }

  get status(): number {
    const name = this.message.match(/(?<=\()[A-Z][A-Z_\d]+(?=\))/g)?.at(-1) ?? "";
    return STATUSES.find(([, names]) => names.test(name))?.[0] ?? 500;
  }
}
