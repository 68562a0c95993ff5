// Stands for what a compiler makes.
__declspec(dllexport) int answer(void) { return 42; }
