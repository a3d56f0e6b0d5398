import type { ISessionContext } from '@jupyterlab/apputils';
import { Signal } from '@lumino/signaling';

import { MIB } from '../text/format';
import type { ConsumerRow, KernelUsage } from '../tokens';
import type { Freed, FreeRequest, Inspection } from './api';
import type { IContext } from './context';
import { findKernel } from './inspectable';
import { kernelOf, openWidgets } from './open-widgets';

/** What a kernel held at one moment. */
export interface IResult {
  inspection: Inspection;
  /** In Unix seconds on the page's clock. */
  time: number;
  /** When the kernel's process started. This is null for a remote kernel. */
  startTime: number | null;
  /** The same moment on the server's clock. */
  answeredAt: number;
}

/** What the page knows of the inside of one kernel. */
export interface IKnown {
  result?: IResult;
  /** Why the latest inspection failed, if it did. */
  error?: unknown;
  pending?: Promise<Inspection>;
}

/** Our own request makes a kernel look active in the readings for up to this long afterwards. */
const AFTERMATH_MS = 3000;

/** Whether a cell has begun since, or the kernel's memory has changed by much for another reason. */
export function isOutOfDate({ inspection, answeredAt }: IResult, kernel?: KernelUsage): boolean {
  const lastStart = kernel?.running?.since ?? kernel?.last_run?.start ?? 0;
  const [then, now] = [inspection.memory, kernel?.memory ?? null];
  const change = then === null || now === null ? 0 : Math.abs(now + (kernel?.swap ?? 0) - then);
  return lastStart > answeredAt || change > Math.max((then ?? 0) / 5, 64 * MIB);
}

const stores = new WeakMap<IContext, Inspections>();

/** The store is made on first use, so that its code is not loaded as the page starts. */
export function inspectionsOf(context: IContext): Inspections {
  const store = stores.get(context) ?? new Inspections(context);
  stores.set(context, store);
  return store;
}

/** Looks inside kernels when it is told to, and keeps each kernel's latest result. */
export class Inspections {
  readonly changed = new Signal<this, void>(this);
  /** The element that lists a kernel's variables, for each kernel whose row is open. */
  readonly views = new Map<string, HTMLElement | null>();

  private readonly known = new Map<string, IKnown>();
  private readonly disturbedUntil = new Map<string, number>();

  constructor(private readonly context: IContext) {
    context.monitor.changed.connect(() => this.forgetDeparted());
  }

  /** A result from before a restart is left out. */
  about({ kernel_id: kernelId, start_time: startTime }: ConsumerRow): IKnown {
    const known = this.known.get(kernelId ?? '') ?? {};
    const inspected = known.result?.startTime ?? Infinity;
    return (startTime ?? Infinity) > inspected ? { ...known, result: undefined } : known;
  }

  /** Whether the kernel may look busy only because we have asked it something. */
  isDisturbing(kernelId: string): boolean {
    return performance.now() < (this.disturbedUntil.get(kernelId) ?? 0);
  }

  inspect(kernelId: string): Promise<Inspection> {
    const known = this.known.get(kernelId) ?? {};
    this.known.set(kernelId, known);
    known.pending ??= this.read(kernelId, known).finally(() => {
      known.pending = undefined;
      this.changed.emit();
    });
    this.changed.emit();
    return known.pending;
  }

  /** Inspects for the panel, which draws a failure from the store. */
  refresh(kernelId: string): void {
    this.inspect(kernelId).catch(() => undefined);
  }

  /** Inspects, unless that was done a moment ago. */
  refreshIfOld(kernelId: string): void {
    const { result, error } = this.known.get(kernelId) ?? {};
    const kernel = findKernel(this.context, kernelId);
    if (!result || error || isOutOfDate(result, kernel) || Date.now() / 1000 - result.time > 2) {
      this.refresh(kernelId);
    }
  }

  async free(kernelId: string, request: FreeRequest): Promise<Freed> {
    try {
      return await this.ask(kernelId, () => this.context.api.free(kernelId, request));
    } finally {
      this.context.monitor.refresh();
      if (this.views.has(kernelId)) {
        this.refresh(kernelId);
      } else {
        this.forget(kernelId);
      }
    }
  }

  forget(kernelId: string): void {
    if (this.known.delete(kernelId)) {
      this.changed.emit();
    }
  }

  private async read(kernelId: string, known: IKnown): Promise<Inspection> {
    const { api } = this.context;
    try {
      const inspection = await this.ask(kernelId, () => api.inspect(kernelId));
      const answeredAt = this.context.monitor.now;
      const { consumers = [] } = (await api.processes().catch(() => null)) ?? {};
      const row = consumers.find(each => each.kind === 'kernel' && each.kernel_id === kernelId);
      const startTime = row?.start_time ?? null;
      known.result = { inspection, time: Date.now() / 1000, startTime, answeredAt };
      known.error = undefined;
      this.followRestarts(kernelId);
      return inspection;
    } catch (error) {
      known.error = error;
      throw error;
    }
  }

  private async ask<T>(kernelId: string, request: () => Promise<T>): Promise<T> {
    this.disturbedUntil.set(kernelId, Infinity);
    let aftermath = 0;
    try {
      const reply = await request();
      aftermath = AFTERMATH_MS;
      return reply;
    } finally {
      this.disturbedUntil.set(kernelId, performance.now() + aftermath);
    }
  }

  /** A remote kernel has no process here, so its restart is learned from its notebook. */
  private followRestarts(kernelId: string): void {
    for (const widget of openWidgets(this.context.app)) {
      if (kernelOf(widget) === kernelId) {
        widget.sessionContext?.statusChanged.connect(this.onStatus, this);
      }
    }
  }

  private onStatus({ session }: ISessionContext, status: string): void {
    if (session?.kernel && /restarting|dead/.test(status)) {
      this.forget(session.kernel.id);
    }
  }

  private forgetDeparted(): void {
    for (const [kernelId, { pending }] of this.known) {
      const state = findKernel(this.context, kernelId)?.state ?? 'dead';
      if (!pending && /restarting|dead/.test(state)) {
        this.forget(kernelId);
        this.disturbedUntil.delete(kernelId);
      }
    }
  }
}
