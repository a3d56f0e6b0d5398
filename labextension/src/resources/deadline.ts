import type { Words } from '../text/words';
import type { Usage } from '../tokens';
import { itemOf } from './helpers';
import type { ILine, IResource } from './resource';

type Deadline = NonNullable<Usage['deadline']>;

const COUNTDOWN_SECONDS = 3600;

/** The time at which the server will be stopped. */
export const deadline: IResource<Deadline> = {
  lines: (deadline, words, { time }) => [line(deadline, words, time)],

  statusItem: (deadline, words, { time }) => itemOf(line(deadline, words, time)),

  warnings({ time, level, temporary_storage: losesFiles }, { trans }, { time: now = 0 }) {
    // It gives a time of day, since the status bar has the countdown.
    const when = new Date(time * 1000).toLocaleTimeString([], { timeStyle: 'short' });
    const sentences = [
      time <= now
        ? trans.__('This server was due to stop at %1, and may stop at any moment.', when)
        : trans.__('This server will be stopped at %1.', when),
      losesFiles
        ? trans.__('Its files will be lost, so save your work and download it.')
        : trans.__('Save your work.'),
    ];
    return [{ key: 'deadline', level, sentences, action: saving(losesFiles) }];
  },

  charts: () => [],
};

/** Where the files go with the server, so would the saved variables. */
function saving(losesFiles: boolean | null): ILine['action'] {
  return actions => [actions.saveAll(), ...(losesFiles ? [] : actions.saveVariables())];
}

function line(deadline: Deadline, { trans, format }: Words, now = 0): ILine {
  const left = deadline.time - now;
  const style = { dateStyle: 'medium', timeStyle: 'short' } as const;
  const when = new Date(deadline.time * 1000).toLocaleString([], style);
  return {
    key: 'deadline',
    name: trans.__('Time left'),
    figures: format.countdown(left),
    level: deadline.level,
    notes: [
      left <= 0
        ? trans.__('The server was due to stop on %1, and may stop at any moment.', when)
        : deadline.source === 'slurm'
          ? trans.__('The server will be stopped on %1, when its Slurm job ends.', when)
          : deadline.source === 'pbs'
            ? trans.__('The server will be stopped on %1, when its PBS job ends.', when)
            : trans.__('The server will be stopped on %1.', when),
      deadline.temporary_storage
        ? trans.__('Its files will be lost, so download what you need.')
        : '',
    ],
    matters: left <= COUNTDOWN_SECONDS,
    action: saving(deadline.temporary_storage),
  };
}
