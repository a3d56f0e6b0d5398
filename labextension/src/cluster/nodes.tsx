import * as React from 'react';

import { LevelIcon } from '../components/icons';
import { Note } from '../components/notes';
import { fraction, UNKNOWN } from '../text/format';
import type { Words } from '../text/words';
import type { ClusterNode } from '../tokens';
import { withoutCommonWords } from './node-names';
import { fullness, gpuMemoryOf, levelOf } from './summary';

const PAGE = 20;

/** Draws one page of nodes at first, so that a large cluster costs no more than a small one. */
export function Nodes({ nodes, words }: { nodes: ClusterNode[]; words: Words }): JSX.Element {
  const { trans } = words;
  const [count, setCount] = React.useState(PAGE);
  const living = nodes.filter(node => node.alive);
  const shown = [
    ...living.filter((node, place) => place < count || node.head),
    ...nodes.slice(living.length, living.length + count / 4),
  ];
  const shorten = withoutCommonWords(shown.flatMap(node => node.name ?? []));
  const hidden = nodes.length - shown.length;
  return (
    <>
      <table className="jp-ResourceTable" aria-label={trans.__('Nodes, the fullest first')}>
        <thead>
          <tr>
            <th scope="col">{trans.__('Node')}</th>
            <th scope="col">{trans.__('Memory')}</th>
            <th scope="col">{trans.__('CPU')}</th>
          </tr>
        </thead>
        {shown.map(node => (
          <Node key={node.id} node={node} shorten={shorten} words={words} />
        ))}
      </table>
      {hidden > 0 && (
        <button type="button" className="jp-ResourceButton" onClick={() => setCount(count * 3)}>
          {trans._n('Show more (%1 node not shown)', 'Show more (%1 nodes not shown)', hidden)}
        </button>
      )}
    </>
  );
}

interface INodeProps {
  node: ClusterNode;
  shorten: (name: string) => string;
  words: Words;
}

function Node({ node, shorten, words }: INodeProps): JSX.Element {
  const { trans, format } = words;
  const level = levelOf(fullness(node));
  const percent = (used: number | null, limit: number | null) =>
    used === null ? UNKNOWN : format.percent(fraction(used, limit));
  const name = node.name ?? node.address ?? node.id.slice(0, 8);
  return (
    <tbody data-gone={!node.alive} data-level={level}>
      <tr>
        <th scope="row" title={[name, node.address].join('\n')}>
          <div className="jp-ResourceCluster-node">
            <span
              role={level === 'ok' ? undefined : 'img'}
              aria-label={words.level(level) || undefined}
            >
              <LevelIcon level={level} />
            </span>
            <span className="jp-ResourceTable-name">{shorten(name)}</span>
            {node.head && <em>{trans.__('head')}</em>}
          </div>
        </th>
        <td>{percent(node.memory_used, node.memory_limit)}</td>
        <td>{percent(node.cpu_used, node.cpu_limit)}</td>
      </tr>
      <tr>
        <td colSpan={3}>
          <Note>
            {describe(node, words).map(part => (
              <span key={part}>{part} </span>
            ))}
          </Note>
        </td>
      </tr>
    </tbody>
  );
}

function describe(node: ClusterNode, words: Words): string[] {
  const { trans, format } = words;
  const address = node.address && node.address !== node.name ? [node.address] : [];
  if (!node.alive || node.memory_used === null) {
    return [node.alive ? trans.__('no recent figures') : trans.__('dead'), ...address];
  }
  const { used, limit } = gpuMemoryOf(node.gpus);
  const gpus = trans._n(
    '%1 GPU: %2',
    '%1 GPUs: %2',
    node.gpus.length,
    format.bytesOfInWords(used, limit),
  );
  return [
    format.bytesOfInWords(node.memory_used, node.memory_limit),
    words.cpuUse({ used: node.cpu_used, limit: node.cpu_limit }),
    ...(node.gpus.length ? [gpus] : []),
    words.traffic(node.receive_rate, node.send_rate),
    ...address,
  ];
}
