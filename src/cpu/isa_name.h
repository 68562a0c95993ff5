// Names for what is compiled once for each instruction set. The build defines WF_ISA.
#ifndef WF_CPU_ISA_NAME_H
#define WF_CPU_ISA_NAME_H

#define WF_ISA_NAME(name) WF_ISA_JOIN(name, WF_ISA)
#define WF_ISA_JOIN(name, isa) WF_ISA_JOIN_EXPANDED(name, isa)
#define WF_ISA_JOIN_EXPANDED(name, isa) wf_cpu_##name##_##isa

#endif
