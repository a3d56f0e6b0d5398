import { ServerConnection } from '@jupyterlab/services';

import type { Freed, Inspection, Leftover, Variable } from '../../src/model/api';
import { MIB } from '../../src/text/format';

export function variable(fields: Partial<Variable> = {}): Variable {
  const sizes = { size: 277 * MIB, gpu_size: null, estimated: false };
  const links = { shared_with: [], pinned_by: [], columns: [] };
  return { names: ['sales'], type: 'DataFrame', description: null, ...sizes, ...links, ...fields };
}

export function leftover(kind: Leftover['kind'], fields: Partial<Leftover> = {}): Leftover {
  const sizes = { size: 100 * MIB, gpu_size: null, estimated: false };
  return { kind, ...sizes, count: null, names: [], ...fields };
}

export function inspection(fields: Partial<Inspection> = {}): Inspection {
  const rest = { omitted: 0, omitted_size: 0, unexplained: 50 * MIB };
  return { memory: 900 * MIB, variables: [variable()], leftovers: [], ...rest, ...fields };
}

export function freed(fields: Partial<Freed> = {}): Freed {
  return { freed: 277 * MIB, gpu_freed: null, still_held: [], ...fields };
}

export function refusal(status: number, message = ''): Error {
  return new ServerConnection.ResponseError({ status } as Response, message);
}
