import type { KernelUsage } from '../tokens';
import { Commands, type IContext } from './context';

export function findKernel(
  { monitor }: IContext,
  kernelId?: string | null,
): KernelUsage | undefined {
  return monitor.usage?.kernels.find(({ id }) => id === kernelId);
}

/** The language of the kernel's kernelspec, in lower case. */
function languageOf({ app }: IContext, kernel?: KernelUsage): string {
  const spec = app.serviceManager.kernelspecs.specs?.kernelspecs[kernel?.name ?? ''];
  return spec?.language.toLowerCase() ?? '';
}

/** Whether the server can look inside this kind of kernel, and the plugin for that is enabled. */
export function isInspectable(context: IContext, kernel?: KernelUsage): boolean {
  return (
    context.app.commands.hasCommand(Commands.freeMemory) &&
    !!context.monitor.usage?.inspectable_languages.includes(languageOf(context, kernel))
  );
}

/** Jupyter can say idle in mid-cell, so a kernel at work with no child is taken to be in a cell. */
export function worksInBackground(kernel: KernelUsage): boolean {
  const { active, state, program_count, worker_count } = kernel;
  return active && state === 'idle' && !!(program_count || worker_count);
}

/** Whether the server's administrator has forbidden running code in kernels. */
export function isCodeForbidden({ monitor }: IContext): boolean {
  return monitor.usage?.inspectable_languages.length === 0;
}

/** Whether a cell of a notebook in this page is running. The server's readings tell of it only later. */
export function isRunningOurCell({ runs }: IContext, kernelId: string): boolean {
  return runs.recent.some(run => run.kernelId === kernelId && run.end === null);
}
