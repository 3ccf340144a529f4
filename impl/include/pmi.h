/* The PMI-1 process management interface: who am I, a key-value store, and a barrier for start-up.
 * Every function returns PMI_SUCCESS or one of the codes below. None is thread-safe. */
#ifndef SHMCHECK_PMI_H
#define SHMCHECK_PMI_H

#define PMI_SUCCESS 0
#define PMI_FAIL (-1)
#define PMI_ERR_INIT 1
#define PMI_ERR_NOMEM 2
#define PMI_ERR_INVALID_ARG 3
#define PMI_ERR_INVALID_KEY 4
#define PMI_ERR_INVALID_KEY_LENGTH 5
#define PMI_ERR_INVALID_VAL 6
#define PMI_ERR_INVALID_VAL_LENGTH 7
#define PMI_ERR_INVALID_LENGTH 8
#define PMI_ERR_INVALID_NUM_ARGS 9
#define PMI_ERR_INVALID_ARGS 10
#define PMI_ERR_INVALID_NUM_PARSED 11
#define PMI_ERR_INVALID_KEYVALP 12
#define PMI_ERR_INVALID_SIZE 13
#define PMI_ERR_INVALID_KVS 14

#define PMI_FALSE 0
#define PMI_TRUE 1

#ifdef __cplusplus
extern "C" {
#endif

typedef int PMI_BOOL; /* NOLINT(modernize-use-using): this header is also C. */

/* Joins the job; without a launcher that is a job of one. A second call changes nothing.
 * `spawned` is always set to PMI_FALSE. */
int PMI_Init(int* spawned);
int PMI_Initialized(PMI_BOOL* initialized);
int PMI_Finalize(void);
/* Prints `message` and ends every process of the job with `exit_code`. Does not return. */
int PMI_Abort(int exit_code, const char message[]);

int PMI_Get_size(int* size);
int PMI_Get_rank(int* rank);
int PMI_Get_universe_size(int* size);
/* The index of this rank's command in an `A : B` job. */
int PMI_Get_appnum(int* appnum);

/* The ranks on this host, the caller included, in ascending order. */
int PMI_Get_clique_size(int* size);
int PMI_Get_clique_ranks(int ranks[], int length);

/* Returns once every rank has entered; PMI_FAIL if one has died or exited without entering. */
int PMI_Barrier(void);

/* The name of the job's store, which no other running job has. */
int PMI_KVS_Get_my_name(char kvsname[], int length);
/* The buffer sizes that always suffice, with the terminating zero. */
int PMI_KVS_Get_name_length_max(int* length);
int PMI_KVS_Get_key_length_max(int* length);
int PMI_KVS_Get_value_length_max(int* length);

/* Peers can get a value after a commit and a barrier. Put each key once. Keys and values hold no
 * space or newline, and keys no '='. */
int PMI_KVS_Put(const char kvsname[], const char key[], const char value[]);
int PMI_KVS_Commit(const char kvsname[]);
/* Never waits: PMI_FAIL if there is no such key. */
int PMI_KVS_Get(const char kvsname[], const char key[], char value[], int length);

#ifdef __cplusplus
}
#endif

#endif
