import { URLExt } from '@jupyterlab/coreutils';
import { ServerConnection } from '@jupyterlab/services';

import type { components } from '../generated/openapi';
import type {
  Cluster,
  GuardState,
  History,
  Processes,
  ProcessUsage,
  ResourceEvent,
  Usage,
} from '../tokens';

export type Inspection = components['schemas']['Inspection'];
export type Variable = components['schemas']['Variable'];
export type Leftover = components['schemas']['Leftover'];
export type Freed = components['schemas']['Freed'];
export type FreeRequest = { leftovers?: Leftover['kind'][]; variables?: string[] };
export type Runs = components['schemas']['Runs'];
export type Saves = components['schemas']['Saves'];
export type Save = components['schemas']['Save'];
export type SaveResult = components['schemas']['SaveResult'];
export type Comparison = components['schemas']['Comparison'];
export type Restored = components['schemas']['Restored'];
export type RestoreRequest = { id: string; variables?: string[]; overwrite?: boolean };
export type Update = components['schemas']['Update'];
export type PanelPart = 'processes' | 'history' | 'cluster';

export interface ISubscriptionQuery extends Record<PanelPart, boolean> {
  interval: number;
}

const ROOT = 'api/resources/v1/';
const TIMEOUT_MS = 10_000;
/** The server gives up on a kernel sooner than this, and then says why. */
const KERNEL_TIMEOUT_MS = 60_000;

/** The server's routes. A refusal is thrown as a `ServerConnection.ResponseError`. */
export class Api {
  constructor(private readonly settings: ServerConnection.ISettings) {}

  usage(): Promise<Usage> {
    return this.json('usage');
  }

  subscribe(query: ISubscriptionQuery, after: number): WebSocket {
    const { appendToken, token, WebSocket, wsUrl } = this.settings;
    const parameters = { ...query, after, ...(appendToken && token ? { token } : {}) };
    return new WebSocket(
      URLExt.join(wsUrl, ROOT, 'subscribe') + URLExt.objectToQueryString(parameters),
    );
  }

  async events(after: number): Promise<ResourceEvent[]> {
    return (await this.json<{ events: ResourceEvent[] }>(`events?after=${after}`)).events;
  }

  history(query: { since: number; points?: number; kernel_id?: string }): Promise<History> {
    return this.json(`history${URLExt.objectToQueryString(query)}`);
  }

  async historyCsv(since: number): Promise<Blob> {
    return (await this.request(`history?since=${since}&format=csv`, {})).blob();
  }

  runs(query: { since: number; path?: string }): Promise<Runs> {
    return this.json(`runs${URLExt.objectToQueryString(query)}`);
  }

  processes(): Promise<Processes> {
    return this.json('processes');
  }

  /** Ends the process and all its descendants. */
  async stopTree(
    { pid, start_time }: Pick<ProcessUsage, 'pid' | 'start_time'>,
    force: boolean,
  ): Promise<void> {
    await this.request(`processes/${pid}?start_time=${start_time}&force=${force}&tree=true`, {
      method: 'DELETE',
    });
  }

  cluster(): Promise<Cluster> {
    return this.json('cluster');
  }

  setGuard(switches: { enabled?: boolean; refuse_allocations?: boolean }): Promise<GuardState> {
    return this.json('guard', { method: 'PUT', body: JSON.stringify(switches) });
  }

  /** Lets the kernel's next cell run without the allocation check. */
  async skipCheck(kernelId: string): Promise<void> {
    await this.request(`guard/unchecked/${encodeURIComponent(kernelId)}`, { method: 'POST' });
  }

  async endPaused(pid: number): Promise<void> {
    await this.request(`guard/paused/${pid}`, { method: 'DELETE' });
  }

  inspect(kernelId: string): Promise<Inspection> {
    return this.askKernel(kernelId, 'inspect', {});
  }

  free(kernelId: string, request: FreeRequest): Promise<Freed> {
    return this.askKernel(kernelId, 'free', request);
  }

  measure(kernelId: string): Promise<{ started: boolean }> {
    return this.askKernel(kernelId, 'measure', {});
  }

  saves(): Promise<Saves> {
    return this.json('saved');
  }

  save(kernelId: string, keepEarlier: boolean): Promise<SaveResult> {
    return this.askKernel(kernelId, 'save', { keep_earlier: keepEarlier }, null);
  }

  compare(kernelId: string, id: string): Promise<Comparison> {
    return this.askKernel(kernelId, 'compare', { id });
  }

  restore(kernelId: string, request: RestoreRequest): Promise<Restored> {
    return this.askKernel(kernelId, 'restore', request, null);
  }

  async cancelTransfer(kernelId: string): Promise<void> {
    await this.request(`kernels/${encodeURIComponent(kernelId)}/transfer`, { method: 'DELETE' });
  }

  async discard(id: string): Promise<void> {
    await this.request(`saved/${encodeURIComponent(id)}`, { method: 'DELETE', signal: null });
  }

  private askKernel<T>(
    kernelId: string,
    action: string,
    body: object,
    signal: AbortSignal | null = AbortSignal.timeout(KERNEL_TIMEOUT_MS),
  ): Promise<T> {
    return this.json(`kernels/${encodeURIComponent(kernelId)}/${action}`, {
      method: 'POST',
      body: JSON.stringify(body),
      signal,
    });
  }

  private async json<T>(route: string, options: RequestInit = {}): Promise<T> {
    return (await (await this.request(route, options)).json()) as T;
  }

  private async request(route: string, options: RequestInit): Promise<Response> {
    const url = URLExt.join(this.settings.baseUrl, ROOT) + route;
    const init = { signal: AbortSignal.timeout(TIMEOUT_MS), ...options };
    const response = await ServerConnection.makeRequest(url, init, this.settings);
    if (!response.ok) {
      throw await ServerConnection.ResponseError.create(response);
    }
    return response;
  }
}

/** Returns an error's HTTP status, or null if no reply came. */
export function statusOf(error: unknown): number | null {
  return error instanceof ServerConnection.ResponseError ? error.response.status : null;
}
