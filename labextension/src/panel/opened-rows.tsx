import * as React from 'react';

import type { Actions } from '../actions';
import { KernelContents, Unsupported } from '../inspection/contents';
import { Commands, type IContext } from '../model/context';
import { findKernel, isInspectable } from '../model/inspectable';
import { inspectionsOf } from '../model/inspections';
import type { ConsumerRow } from '../tokens';
import type { IRow } from './rows';

/** Keeps which rows the user has opened. Opening a kernel's row is the request to look inside it. */
export class OpenedRows {
  private readonly keys = new Set<string>();

  constructor(
    private readonly context: IContext,
    private readonly redraw: () => void,
  ) {}

  has(row: ConsumerRow): boolean {
    return this.keys.has(kernelIdOf(row) ?? row.id);
  }

  toggle(row: ConsumerRow): void {
    const kernelId = kernelIdOf(row);
    if (this.has(row)) {
      this.keys.delete(kernelId ?? row.id);
    } else if (kernelId) {
      this.openKernel(kernelId);
    } else {
      this.keys.add(row.id);
    }
    this.redraw();
  }

  openKernel(kernelId: string): void {
    const { context } = this;
    this.keys.add(kernelId);
    if (isInspectable(context, findKernel(context, kernelId))) {
      inspectionsOf(context).refreshIfOld(kernelId);
    }
  }
}

/** What an opened row shows above its processes, or null if it is not one that we look inside. */
export function contentsOf(row: IRow, actions: Actions, context: IContext): JSX.Element | null {
  const { consumer, name, gone } = row;
  const kernelId = kernelIdOf(consumer);
  if (!kernelId || gone || !context.app.commands.hasCommand(Commands.freeMemory)) {
    return null;
  }
  return isInspectable(context, findKernel(context, kernelId)) ? (
    <KernelContents
      row={{ ...consumer, kernel_id: kernelId }}
      canAsk={actions.canLookInside(kernelId)}
      {...{ name, context }}
    />
  ) : (
    <Unsupported context={context} />
  );
}

/** A background process carries the ID of the kernel that started it, but is not that kernel. */
function kernelIdOf({ kind, kernel_id: kernelId }: ConsumerRow): string | null {
  return kind === 'kernel' ? kernelId : null;
}
