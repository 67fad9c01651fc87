// The precompiled header: the whole standard library, under its C names too.
#include <bits/stdc++.h>

#include <cassert>

#include <assert.h>
#include <ctype.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
