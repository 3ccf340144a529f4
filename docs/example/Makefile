# A build that knows nothing of shmcheck.
ring_test: ring_test.o ring.o
