import { KernelAPI } from '@jupyterlab/services';

import type { IContext } from '../model/context';
import { inspectionsOf } from '../model/inspections';
import { kernelOf, openWidgets } from '../model/open-widgets';
import { sessionsOf } from './open';

/** An open notebook restarts it, so that the cells that it has sent stop waiting. */
export async function restartKernel(context: IContext, kernelId: string): Promise<void> {
  const { app } = context;
  inspectionsOf(context).forget(kernelId);
  const widget = openWidgets(app).find(each => kernelOf(each) === kernelId);
  await (widget?.sessionContext?.restartKernel() ??
    KernelAPI.restartKernel(kernelId, app.serviceManager.serverSettings));
}

/** It is ended through its session, or an open notebook would report a death. */
export async function endKernel(context: IContext, kernelId: string): Promise<void> {
  const { sessions, kernels } = context.app.serviceManager;
  const [session] = await sessionsOf(context, kernelId);
  await (session ? sessions.shutdown(session.id) : kernels.shutdown(kernelId));
}
