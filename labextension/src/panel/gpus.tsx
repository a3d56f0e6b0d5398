import * as React from 'react';

import type { Actions } from '../actions';
import { Headline } from '../components/headline';
import { gpuResource } from '../resources';
import type { Words } from '../text/words';
import type { GpuUsage, KernelUsage, Usage } from '../tokens';

interface IGpusProps {
  usage: Usage;
  actions: Actions;
  words: Words;
}

/** Each GPU, and then what to do about the notebooks that hold GPU memory to no purpose. */
export function Gpus({ usage, actions, words }: IGpusProps): JSX.Element {
  return (
    <>
      {usage.gpus.map(gpu => (
        <GpuHeadline key={gpu.label} gpu={gpu} words={words} />
      ))}
      {usage.kernels
        .filter(kernel => kernel.gpu_hint)
        .map(kernel => {
          const { label, run } = actions.shutDown(kernel.id);
          return (
            <div className="jp-ResourceHint" key={kernel.id}>
              <span>{hint(kernel, words)}</span>
              {kernel.gpu_hint === 'idle' && (
                <button
                  type="button"
                  className="jp-ResourceButton"
                  aria-label={`${label}: ${words.kernel(kernel)}`}
                  onClick={run}
                >
                  {label}
                </button>
              )}
            </div>
          );
        })}
    </>
  );
}

export function GpuHeadline({ gpu, words }: { gpu: GpuUsage; words: Words }): JSX.Element {
  const resource = gpuResource(gpu, words);
  // The line has no room for the model's name and the utilisation as well.
  const { trans, format } = words;
  const busy = gpu.utilization === null ? '' : trans.__('%1 busy', format.percent(gpu.utilization));
  const brief = {
    ...resource,
    name: trans.__('GPU %1', gpu.label),
    figures:
      gpu.memory_total === null
        ? resource.figures
        : format.bytesOfInWords(gpu.memory_used, gpu.memory_total),
    notes: [gpu.name ? `${gpu.name}.` : '', ...resource.notes],
  };
  return <Headline resource={brief} aside={busy} words={words} />;
}

function hint(kernel: KernelUsage, words: Words): string {
  const { trans, format } = words;
  const name = words.kernel(kernel);
  if (kernel.gpu_hint === 'stalled') {
    return trans.__(
      '%1 has been busy for minutes while its GPU is idle. It may be stalled, or bound by the CPU.',
      name,
    );
  }
  return kernel.gpu_memory === null
    ? trans.__('%1 is idle, but holds GPU memory.', name)
    : trans.__('%1 is idle, but holds %2 of GPU memory.', name, format.bytes(kernel.gpu_memory));
}
