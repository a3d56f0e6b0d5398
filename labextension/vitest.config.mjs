export default {
  test: { environment: 'jsdom', include: ['test/**/*.test.ts'], testTimeout: 60_000 },
};
