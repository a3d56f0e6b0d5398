import { Token } from '@lumino/coreutils';
import type { ISignal } from '@lumino/signaling';

import type { components } from './generated/openapi';

type Schemas = components['schemas'];

/** The reply of `GET usage`: bytes, cores, seconds, and fractions from 0 to 1. */
export type Usage = Schemas['Usage'];
export type MemoryUsage = Schemas['Memory'];
export type CpuUsage = Schemas['Cpu'];
export type GpuUsage = Schemas['Gpu'];
export type DiskUsage = Schemas['Disk'];
export type KernelUsage = Schemas['Kernel'];
export type RemoteUsage = Schemas['RemoteKernel'];
export type Level = Schemas['Level'];
export type Consumer = Schemas['Consumer'];
export type ConsumerRow = Schemas['ConsumerRow'];
export type ProcessUsage = Schemas['Process'];
export type Processes = Schemas['Processes'];
export type History = Schemas['History'];
export type Cluster = Schemas['Cluster'];
export type ClusterNode = Schemas['Node'];
export type GuardState = Schemas['Guard'];
export type Pause = Schemas['Pause'];
export type Run = Schemas['Run'];
export type Running = Schemas['Running'];

/** One item of `GET events`. Later releases may add types. */
export type ResourceEvent = Schemas['Event'];

/**
 * - `connecting`: no reply yet.
 * - `live`: `usage` is current.
 * - `stale`: the server is away or has stopped sampling, and `usage` is its last reading.
 * - `missing`: the server extension is not enabled.
 * - `forbidden`: this user may not read the figures.
 */
export type Connection = 'connecting' | 'live' | 'stale' | 'missing' | 'forbidden';

/** The page's one view of the server's figures. Using it adds no requests. */
export interface IResourceMonitor {
  /** The latest reading, or null before the first. */
  readonly usage: Usage | null;

  readonly connection: Connection;

  /** Emitted when `usage` or `connection` changes: about every 10 s while nothing happens. */
  readonly changed: ISignal<IResourceMonitor, void>;

  /** Recent events, oldest first, including those from before this page was opened. */
  readonly events: readonly ResourceEvent[];

  /** Emitted for each event as it is added to `events`. A hidden tab catches up when shown. */
  readonly eventAdded: ISignal<IResourceMonitor, ResourceEvent>;
}

export const IResourceMonitor = new Token<IResourceMonitor>(
  'jupyter-resource-monitor:IResourceMonitor',
  'Resource use against the limits that apply to this server.',
);
