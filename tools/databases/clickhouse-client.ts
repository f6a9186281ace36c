// Asks ClickHouse over HTTP, as a user would with curl.

/** `store` is a `clickhouse://` URL. Gives the reply's text, or throws the server's message. */
export async function askClickHouse(
  store: string,
  sql: string,
  settings: Record<string, string> = {},
): Promise<string> {
  const { protocol, host, username, password } = new URL(store);
  const scheme = protocol === "clickhouses:" ? "https" : "http";
  const reply = await fetch(`${scheme}://${host}/?${new URLSearchParams({ wait_end_of_query: "1", ...settings })}`, {
    method: "POST",
    headers: { "x-clickhouse-user": decodeURIComponent(username), "x-clickhouse-key": decodeURIComponent(password) },
    body: sql,
  });
  const text = await reply.text();
  if (!reply.ok) throw new Error(text);
  return text;
}
