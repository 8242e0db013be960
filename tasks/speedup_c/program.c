#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// EVOLVE-BLOCK-START
long long count_inversions(const int *values, int n) {
    long long count = 0;
    for (int i = 0; i < n; i++)
        for (int j = i + 1; j < n; j++)
            if (values[i] > values[j])
                count++;
    return count;
}
// EVOLVE-BLOCK-END

int main(void) {
    for (int n; scanf("%d", &n) == 1;) {
        int *values = malloc((n + 1) * sizeof(int));
        for (int i = 0; i < n; i++)
            scanf("%d", &values[i]);
        printf("%lld\n", count_inversions(values, n));
        free(values);
    }
}
