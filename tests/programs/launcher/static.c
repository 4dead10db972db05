/* Linked statically by build.mk. */
int main(void)
{
    return 7;
}
