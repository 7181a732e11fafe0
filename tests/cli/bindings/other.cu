// It agrees with hard.cu on some names, and not on others.
struct Disputed { double x; };
struct Holder { Disputed* disputed; };
struct Agreed { float x; };
struct Hidden { int secret; };
struct Node;

extern "C" __global__ void shared(Holder holder, Disputed disputed, Agreed agreed, Hidden hidden, Node* node) {}
