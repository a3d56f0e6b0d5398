import * as React from 'react';

import { Headline } from '../components/headline';
import { fraction } from '../text/format';
import type { Words } from '../text/words';
import { type IClusterSummary, type IShare, type ITraffic, levelOf } from './summary';

interface ITotalsProps {
  summary: IClusterSummary;
  words: Words;
}

export function Totals({ summary, words }: ITotalsProps): JSX.Element {
  const { trans, format } = words;
  const { cpu, gpuCount, gpuBusy } = summary;
  const inBytes = (key: string, name: string, { used, limit }: IShare) => ({
    key,
    name,
    figures: format.bytesOfInWords(used, limit),
    level: levelOf(fraction(used, limit)),
    fraction: fraction(used, limit),
    notes: [],
  });
  const cores = {
    key: 'cluster cpu',
    name: trans.__('CPU'),
    figures: words.cpuUse(cpu),
    level: 'ok' as const,
    fraction: fraction(cpu.used, cpu.limit),
    notes: [],
  };
  const gpus = trans._n('%1 GPU', '%1 GPUs', gpuCount);
  return (
    <>
      <HeadTraffic summary={summary} words={words} />
      <Headline
        resource={inBytes('cluster memory', trans.__('Memory'), summary.memory)}
        words={words}
      />
      <Headline resource={cores} words={words} />
      {gpuCount > 0 && (
        <Headline
          resource={inBytes('cluster gpu', gpus, summary.gpuMemory)}
          aside={gpuBusy === null ? '' : trans.__('%1 busy', format.percent(gpuBusy))}
          words={words}
        />
      )}
    </>
  );
}

function HeadTraffic({ summary, words }: ITotalsProps): JSX.Element | null {
  const { trans } = words;
  const { head, worker, headIsFlooded } = summary;
  if (!head) {
    return null;
  }
  const inWords = ({ received, sent }: ITraffic) => words.traffic(received, sent);
  const resource = {
    key: 'cluster head',
    name: trans.__('Head'),
    figures: inWords(head),
    level: headIsFlooded ? ('warning' as const) : ('ok' as const),
    notes: [
      headIsFlooded
        ? trans.__(
            "The workers look idle, yet the head's link is busy, probably with control traffic.",
          )
        : '',
      worker ? trans.__('The average worker: %1.', inWords(worker)) : '',
    ],
  };
  return <Headline resource={resource} words={words} />;
}
