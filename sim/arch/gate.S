/* The crossings between the program's stack and the engine's; gate.hpp describes each. */
#define RBX 0
#define RBP 8
#define R12 16
#define R13 24
#define R14 32
#define R15 40
#define RSP 48
#define RIP 56
#define ENGINE_RSP 64
#define LOWEST_RSP 72
#define ON_RETURN 80
#define UNCHECKED_BEGIN 88
#define UNCHECKED_BYTES 96
#define CONTACTS 104
#define RED_ZONE 128
#define WIDE_WORDS 128
#define CPU_GPR(number) (8 * (number))
#define CPU_VECTOR(number) (128 + 32 * (number))

        .macro function name
        .globl \name
        .type \name, @function
        .p2align 4
\name:
        .cfi_startproc
        .endm

        .macro end name
        .cfi_endproc
        .size \name, . - \name
        .endm

/* Leaves the gate in rbx and the program's stack pointer in r10. */
        .macro leave_program
        movq shmcheck_gate(%rip), %r10
        movq %rbx, RBX(%r10)
        movq %r10, %rbx
        movq %rbp, RBP(%rbx)
        movq %r12, R12(%rbx)
        movq %r13, R13(%rbx)
        movq %r14, R14(%rbx)
        movq %r15, R15(%rbx)
        movq (%rsp), %r10
        movq %r10, RIP(%rbx)
        leaq 8(%rsp), %r10
        movq %r10, RSP(%rbx)
        cmpq LOWEST_RSP(%rbx), %r10
        jae 1f
        movq %r10, LOWEST_RSP(%rbx)
1:      movq ENGINE_RSP(%rbx), %rsp
        .cfi_undefined rip
        .endm

        .macro return_to_program
        movq RSP(%rbx), %r10
        leaq -8(%r10), %rsp
        movq RBX(%rbx), %rbx
        ret
        .endm

/* Takes the function from rcx and the gate from r10. Nothing of the engine's stays in a register. */
        .macro call_into_program returns_to
        movq %rsp, ENGINE_RSP(%r10)
        movq RSP(%r10), %rax
        subq $RED_ZONE, %rax
        andq $-16, %rax
        movq %rax, %rsp
        .cfi_undefined rip
        movq RBP(%r10), %rbp
        xorl %eax, %eax
        xorl %ebx, %ebx
        xorl %r12d, %r12d
        xorl %r13d, %r13d
        xorl %r14d, %r14d
        xorl %r15d, %r15d
        call *%rcx
        .globl \returns_to
\returns_to:
        movq shmcheck_gate(%rip), %r10
        .endm

        .macro push_saved
        pushq %rbx
        pushq %rbp
        pushq %r12
        pushq %r13
        pushq %r14
        pushq %r15
        .endm

        .macro pop_saved
        popq %r15
        popq %r14
        popq %r13
        popq %r12
        popq %rbp
        popq %rbx
        .endm

/* Takes the registers from rdi. */
        .macro load_program_registers
        movq RBX(%rdi), %rbx
        movq RBP(%rdi), %rbp
        movq R12(%rdi), %r12
        movq R13(%rdi), %r13
        movq R14(%rdi), %r14
        movq R15(%rdi), %r15
        movq RSP(%rdi), %rsp
        .endm

        .text

function shmcheck_enter_access
        movq shmcheck_gate(%rip), %r10
        movq %rdi, %rax
        subq UNCHECKED_BEGIN(%r10), %rax
        cmpq UNCHECKED_BYTES(%r10), %rax
        jae 2f
        ret
2:      leave_program
        call *%r11
        return_to_program
end shmcheck_enter_access

function shmcheck_enter_range
        movq shmcheck_gate(%rip), %r10
        leaq (%rdi, %rsi), %rax
        subq UNCHECKED_BEGIN(%r10), %rax
        cmpq UNCHECKED_BYTES(%r10), %rax
        jb shmcheck_enter_access
        jmp shmcheck_enter
end shmcheck_enter_range

function shmcheck_enter
        leave_program
        incl CONTACTS(%rbx)
        call *%r11
        return_to_program
end shmcheck_enter

function shmcheck_enter_wide
        leave_program
        incl CONTACTS(%rbx)
        addq $8 * WIDE_WORDS, %r10
2:      subq $8, %r10
        pushq (%r10)
        cmpq RSP(%rbx), %r10
        jne 2b
        call *%r11
        return_to_program
end shmcheck_enter_wide

function shmcheck_call_program
        push_saved
        movq shmcheck_gate(%rip), %r10
        pushq ENGINE_RSP(%r10)
        call_into_program shmcheck_after_call
        movq ENGINE_RSP(%r10), %rsp
        popq ENGINE_RSP(%r10)
        pop_saved
        ret
end shmcheck_call_program

function shmcheck_start_program
        pushq %rax
        movq shmcheck_gate(%rip), %r10
        call_into_program shmcheck_after_main
        movq %rax, %rdi
        movq ON_RETURN(%r10), %r11
        call shmcheck_enter
        ud2
end shmcheck_start_program

function shmcheck_resume_program
        pushq %rax
        movq shmcheck_gate(%rip), %rdi
        movq %rsp, ENGINE_RSP(%rdi)
        load_program_registers
        xorl %eax, %eax
        jmp *RIP(%rdi)
end shmcheck_resume_program

function shmcheck_continue_program
        push_saved
        movq shmcheck_gate(%rip), %r10
        pushq ENGINE_RSP(%r10)
        movq %rsp, ENGINE_RSP(%r10)
        jmp shmcheck_return_to_program
end shmcheck_continue_program

function shmcheck_return_to_program
        .cfi_undefined rip
        movups CPU_VECTOR(0)(%rdi), %xmm0
        movups CPU_VECTOR(1)(%rdi), %xmm1
        movq CPU_GPR(0)(%rdi), %rax
        movq CPU_GPR(2)(%rdi), %rdx
        movq CPU_GPR(3)(%rdi), %rbx
        movq CPU_GPR(4)(%rdi), %rsp
        movq CPU_GPR(5)(%rdi), %rbp
        .irp number, 12, 13, 14, 15
        movq CPU_GPR(\number)(%rdi), %r\number
        .endr
        movq CPU_GPR(6)(%rdi), %rsi
        movq CPU_GPR(7)(%rdi), %rdi
        jmp *-8(%rsp)
end shmcheck_return_to_program

function shmcheck_divert
        .cfi_undefined rip
        movq %rax, %rdi
        movq %rdx, %rsi
        movq shmcheck_on_diversion(%rip), %r11
        call shmcheck_enter
        ud2
end shmcheck_divert

function shmcheck_call_model
        pushq %rbp
        movq %rsp, %rbp
        pushq %rbx
        pushq %rbx
        .cfi_undefined rip
        movq %rdi, %rbx
        movq %rsi, %r11
        testb %dl, %dl
        jz 2f
        movq CPU_GPR(4)(%rbx), %r10
        movl $WIDE_WORDS, %eax
1:      pushq (%r10, %rax, 8)
        decl %eax
        jnz 1b
2:      movq CPU_GPR(0)(%rbx), %rax
        movq CPU_GPR(1)(%rbx), %rcx
        movq CPU_GPR(2)(%rbx), %rdx
        movq CPU_GPR(6)(%rbx), %rsi
        movq CPU_GPR(7)(%rbx), %rdi
        movq CPU_GPR(8)(%rbx), %r8
        movq CPU_GPR(9)(%rbx), %r9
        .irp number, 0, 1, 2, 3, 4, 5, 6, 7
        movups CPU_VECTOR(\number)(%rbx), %xmm\number
        .endr
        call *%r11
        movq %rax, CPU_GPR(0)(%rbx)
        movq %rdx, CPU_GPR(2)(%rbx)
        movups %xmm0, CPU_VECTOR(0)(%rbx)
        movups %xmm1, CPU_VECTOR(1)(%rbx)
        movq -8(%rbp), %rbx
        leave
        ret
end shmcheck_call_model

function shmcheck_call_aside
        push_saved
        movq %rsp, (%rdi)
        movq %rdi, %rbx
        movq %rsi, %rsp
        .cfi_undefined rip
        movq %rcx, %rdi
        call *%rdx
        movq (%rbx), %rsp
        pop_saved
        ret
end shmcheck_call_aside

function shmcheck_failure
        push_saved
        movq %rsp, %rsi
        load_program_registers
        pushq RIP(%rdi)
        int3
        movq %rsi, %rsp
        pop_saved
        ret
end shmcheck_failure

        .section .note.GNU-stack, "", @progbits
