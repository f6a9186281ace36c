// Holds replies against the server's OpenAPI document, and notes which parts of it they have used.

import assert from "node:assert/strict";
import { Ajv2020 } from "ajv/dist/2020.js";

const JSON_SCHEMA = "content/application~1json/schema";

export const TRACE_ROUTES = /\/(traces|native-transfers) /;

export interface Parameter {
  name: string;
  in: "path" | "query";
}

export interface OpenApi {
  info: { description: string };
  paths: Record<string, { get: { parameters: Parameter[] } }>;
  components: { schemas: Record<string, object> };
}

export class Contract {
  readonly document: OpenApi;
  readonly #ajv = new Ajv2020({ formats: { "date-time": /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/ } });
  readonly #used = new Set<string>();

  constructor(document: OpenApi) {
    this.document = document;
    // A keyword that is neither one of these nor JSON Schema's is an error.
    this.#ajv.addVocabulary(Object.keys(document)).addSchema(document, "api", undefined, false);
  }

  #routeOf(target: string): string | undefined {
    const [path = ""] = target.split("?");
    return Object.keys(this.document.paths).find((template) =>
      new RegExp(`^${template.replaceAll(/\{\w+\}/g, "[^/]*")}/?$`).test(path),
    );
  }

  check(target: string, status: number, body: unknown): void {
    const route = this.#routeOf(target);
    assert.ok(route || status !== 200, `${target} is answered, but is not in the document`);
    const answer = `paths/${encodeURIComponent(route?.replaceAll("/", "~1") ?? "")}/get/responses`;
    const pointer = route ? `${answer}/${status === 200 ? 200 : "default"}/${JSON_SCHEMA}` : "components/schemas/error";
    this.validate(pointer, body, target);
    if (status === 200) this.noteUse(target);
  }

  /** A parameter that the route does not declare is one of its `filters`. */
  noteUse(target: string): void {
    const route = this.#routeOf(target) ?? assert.fail(`${target} is not in the document`);
    const declared = this.document.paths[route].get.parameters.map(({ name }) => name);
    this.#used.add(`${route} `);
    for (const name of new URLSearchParams(target.split("?")[1]).keys())
      this.#used.add(`${route} ${declared.includes(name) ? name : "filters"}`);
  }

  validate(pointer: string, value: unknown, what: string): void {
    const validate = this.#ajv.getSchema(`api#/${pointer}`) ?? assert.fail(`the document has no ${pointer}`);
    if (!validate(value)) assert.fail(`${what} breaks its schema: ${this.#ajv.errorsText(validate.errors)}`);
  }

  /** The routes and query parameters that no successful request has had. */
  unused(): string[] {
    return Object.entries(this.document.paths)
      .flatMap(([route, { get }]) => [
        `${route} `,
        ...get.parameters.filter((parameter) => parameter.in === "query").map(({ name }) => `${route} ${name}`),
      ])
      .filter((part) => !this.#used.has(part));
  }
}
