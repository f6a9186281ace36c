// What a request to a node of either layer asks for.

import type { ProxyRequest } from "../../../../tools/devnet/proxy.ts";
import { anyBlock, subjectOf } from "../rules.ts";

const STATE_ROUTES = /\/rewards\/|\/duties\/|\/states\/\w+\/(validators|committees|sync_committees|pending_)/;

export const needsState = ({ path }: ProxyRequest): boolean => STATE_ROUTES.test(path);

export const asksForBlocks = (request: ProxyRequest): boolean => anyBlock(request) || request.body.includes('",true]');

/** The slots or numbers by which whole blocks are asked for. */
export function positionsIn(request: ProxyRequest): number[] {
  const ids = anyBlock(request) ? [subjectOf(request).id] : String(request.body).match(/0x\w+(?=",true\])/g);
  return (ids ?? []).map(Number).filter(Number.isSafeInteger);
}

/** The slots, epochs or roots that follow `route` in the paths asked for, each as often as it was asked. */
export function idsAsked({ requests }: { requests: readonly ProxyRequest[] }, route: string): string[] {
  return requests.flatMap(({ path }) => path.match(new RegExp(`/${route}/(\\w+)`))?.[1] ?? []);
}
