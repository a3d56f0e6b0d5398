export default {
  test: {
    environment: 'jsdom',
    pool: 'threads',
    include: ['test/**/*.test.ts'],
    testTimeout: 60_000,
  },
};
