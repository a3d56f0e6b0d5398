import { describe, expect, it, test } from 'vitest';

import { withoutCommonWords } from '../../src/cluster/node-names';
import { summarise } from '../../src/cluster/summary';
import { GIB } from '../../src/text/format';
import type { ClusterNode } from '../../src/tokens';

describe('a cluster', () => {
  const node = (id: string, fields: Partial<ClusterNode> = {}): ClusterNode => ({
    ...{ id, name: id, address: null, head: false, alive: true, time: 1, gpus: [] },
    ...{ cpu_used: 0.1, cpu_limit: 8, memory_used: GIB, memory_limit: 8 * GIB },
    ...{ send_rate: 1000, receive_rate: 3000, ...fields },
  });
  const head = node('head', { head: true, cpu_used: 7, send_rate: 100e6 });

  it('adds up the living that report, and ranks the fullest first', () => {
    const fullGpu = { index: 0, name: null, memory_used: 9, memory_total: 10, utilization: 0.5 };
    const summary = summarise([
      node('dead', { alive: false }),
      node('new', { memory_used: null, send_rate: null }),
      head,
      node('full', { memory_used: 6 * GIB }),
      node('gpu', { gpus: [fullGpu] }),
    ]);
    expect(summary.ranked.map(({ id }) => id)).toEqual(['gpu', 'full', 'head', 'new', 'dead']);
    expect(summary).toMatchObject({
      ...{ alive: 4, dead: 1, gpuCount: 1, memory: { used: 8 * GIB, limit: 24 * GIB } },
      ...{ head: { sent: 100e6 }, worker: { sent: 1000, received: 3000 } },
    });
  });

  it("points to the head's traffic only where no work explains it", () => {
    const flooded = (...nodes: ClusterNode[]) => summarise(nodes).headIsFlooded;
    expect(flooded(head, node('a'))).toBe(true);
    expect(flooded(head, node('a', { cpu_used: 4 }))).toBe(false);
    expect(flooded(node('head', { head: true }), node('a'))).toBe(false);
    expect(flooded(head)).toBe(false);
  });
});

test.each([
  ['ray-kuberay-head-5tq ray-kuberay-worker-x7k', '…head-5tq …worker-x7k'],
  ['ip-10-0-1-23.ec2.internal ip-10-0-2-7.ec2.internal', '…1-23… …2-7…'],
  ['a-long-cluster-name a-long-cluster-name-2', 'a-long-cluster-name …-2'],
  [
    'the-only-node-there-is the-only-node-there-is',
    'the-only-node-there-is the-only-node-there-is',
  ],
  ['node-1 node-2', 'node-1 node-2'],
])('the nodes %s keep what differs', (given, shown) => {
  const names = given.split(' ');
  expect(names.map(withoutCommonWords(names)).join(' ')).toBe(shown);
});
