C     Fixed form, implicit interfaces and a procedure argument.
      DOUBLE PRECISION FUNCTION TWICE(F, X, LABEL)
      DOUBLE PRECISION F, X
      CHARACTER*(*) LABEL
      EXTERNAL F
      TWICE = F(F(X))
     &  + LEN(LABEL)
      END
