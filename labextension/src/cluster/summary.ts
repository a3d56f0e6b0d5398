import { fraction } from '../text/format';
import type { ClusterNode, Level } from '../tokens';

/** Use and capacity, summed over the nodes that report both. */
export interface ITotal {
  used: number | null;
  limit: number | null;
}

export interface ITraffic {
  sent: number | null;
  received: number | null;
}

export interface IClusterSummary {
  alive: number;
  dead: number;
  memory: ITotal;
  cpu: ITotal;
  gpuCount: number;
  gpuMemory: ITotal;
  gpuBusy: number | null;
  head: ITraffic | null;
  /** The mean of the other nodes. */
  worker: ITraffic | null;
  /** Whether the head node has heavy traffic while the workers are idle. */
  headIsFlooded: boolean;
  /** The nodes, with the fullest first and the dead last. */
  ranked: ClusterNode[];
}

/** This is about a tenth of a gigabit link. Ray does not report a link's capacity. */
const HEAVY_RATE = 10e6;
const IDLE_FRACTION = 0.1;

export function summarise(nodes: ClusterNode[]): IClusterSummary {
  const alive = nodes.filter(node => node.alive);
  const gpus = alive.flatMap(node => node.gpus);
  const workers = alive.filter(node => !node.head);
  const head = meanTraffic(alive.filter(node => node.head));
  // The head's CPU is left out, because the traffic itself keeps it busy.
  const work = cpuOf(workers);
  const gpuBusy = mean(gpus.map(gpu => gpu.utilization));
  const idle =
    work.used !== null &&
    fraction(work.used, work.limit) < IDLE_FRACTION &&
    (gpuBusy ?? 0) < IDLE_FRACTION;
  return {
    alive: alive.length,
    dead: nodes.length - alive.length,
    memory: totalOf(alive.map(node => [node.memory_used, node.memory_limit])),
    cpu: cpuOf(alive),
    gpuCount: gpus.length,
    gpuMemory: gpuMemoryOf(gpus),
    gpuBusy,
    head,
    worker: meanTraffic(workers),
    headIsFlooded: idle && Math.max(head?.sent ?? 0, head?.received ?? 0) >= HEAVY_RATE,
    ranked: nodes
      .map(node => ({ node, rank: node.alive ? fullness(node) : -1 }))
      .sort((a, b) => b.rank - a.rank)
      .map(({ node }) => node),
  };
}

export function gpuMemoryOf(gpus: ClusterNode['gpus']): ITotal {
  return totalOf(gpus.map(gpu => [gpu.memory_used, gpu.memory_total]));
}

/** Gives how full a node's memory or fullest GPU is. A full CPU kills nothing, so it is ignored. */
export function fullness(node: ClusterNode): number {
  const ofGpus = node.gpus.map(gpu => fraction(gpu.memory_used, gpu.memory_total));
  return Math.max(fraction(node.memory_used, node.memory_limit), ...ofGpus);
}

export function levelOf(full: number): Level {
  return full >= 0.9 ? 'critical' : full >= 0.8 ? 'warning' : 'ok';
}

function cpuOf(nodes: ClusterNode[]): ITotal {
  return totalOf(nodes.map(node => [node.cpu_used, node.cpu_limit]));
}

function totalOf(pairs: [number | null, number | null][]): ITotal {
  const known = pairs.filter(pair => !pair.includes(null));
  return { used: sum(known.map(pair => pair[0])), limit: sum(known.map(pair => pair[1])) };
}

function meanTraffic(nodes: ClusterNode[]): ITraffic | null {
  const [sent, received] = [nodes.map(n => n.send_rate), nodes.map(n => n.receive_rate)];
  return nodes.length ? { sent: mean(sent), received: mean(received) } : null;
}

function sum(values: (number | null)[]): number | null {
  const known = values.filter(value => value !== null);
  return known.length ? known.reduce((a, b) => a + b) : null;
}

function mean(values: (number | null)[]): number | null {
  const total = sum(values);
  return total === null ? null : total / values.filter(value => value !== null).length;
}
