import { URLExt } from '@jupyterlab/coreutils';
import { ServerConnection } from '@jupyterlab/services';

import type { Usage } from './tokens';

const TIMEOUT_MS = 10_000;

/** The server's REST routes. A refusal is thrown as a `ServerConnection.ResponseError`. */
export class Api {
  constructor(private readonly settings: ServerConnection.ISettings) {}

  usage(): Promise<Usage> {
    return this.json('usage');
  }

  private async json<T>(route: string): Promise<T> {
    const url = URLExt.join(this.settings.baseUrl, 'api/resources/v1', route);
    const init = { signal: AbortSignal.timeout(TIMEOUT_MS) };
    const response = await ServerConnection.makeRequest(url, init, this.settings);
    if (!response.ok) {
      throw await ServerConnection.ResponseError.create(response);
    }
    return (await response.json()) as T;
  }
}

/** The HTTP status behind an error, or null if no reply came. */
export function statusOf(error: unknown): number | null {
  return error instanceof ServerConnection.ResponseError ? error.response.status : null;
}
