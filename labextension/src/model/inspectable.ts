import type { KernelUsage } from '../tokens';
import { Commands, type IContext } from './context';

export function findKernel(
  { monitor }: IContext,
  kernelId?: string | null,
): KernelUsage | undefined {
  return monitor.usage?.kernels.find(({ id }) => id === kernelId);
}

/** The language of the kernel's kernelspec, in lower case. */
export function languageOf({ app }: IContext, kernel?: KernelUsage): string {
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

/** Whether this kernel's variables can be saved once it is idle. */
export function isSaveable(context: IContext, kernel?: KernelUsage): boolean {
  const { usage } = context.monitor;
  return (
    context.app.commands.hasCommand(Commands.suspend) &&
    !!usage?.saved_changed_at &&
    usage.inspectable_languages.includes(languageOf(context, kernel)) &&
    !kernel?.remote &&
    kernel?.state !== 'dead'
  );
}

/** A kernel at work with no cell and no child may be in a widget's callback. */
export function worksInBackground(kernel: KernelUsage): boolean {
  const { active, state, running, program_count, worker_count } = kernel;
  return active && state === 'idle' && !running && !!(program_count || worker_count);
}

/** Whether the server's administrator has forbidden running code in kernels. */
export function isCodeForbidden({ monitor }: IContext): boolean {
  return monitor.usage?.inspectable_languages.length === 0;
}
