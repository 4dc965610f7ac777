/* With RUNTIME, a stand-in for another vendor's OpenACC runtime. Without, a program of its own. */
int acc_get_num_devices(int type);

#ifdef RUNTIME
int acc_get_num_devices(int type) {
    return type;
}
#else
int main(void) {
    return acc_get_num_devices(0);
}
#endif
