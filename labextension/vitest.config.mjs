export default {
  // This pool loads jsdom once for each worker, and not for each file.
  test: {
    environment: 'jsdom',
    pool: 'vmThreads',
    include: ['test/**/*.test.ts'],
    testTimeout: 60_000,
  },
};
