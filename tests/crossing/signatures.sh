#!/usr/bin/env bash
# signatures.sh [SEED [PROCEDURES]]: draws procedures, and calls them from gfortran to flang and
# from flang to gfortran. Just those that should be refused are, and the rest print what they print
# when gfortran compiles everything.
# shellcheck source=tests/crossing/support.sh
source "$(dirname "$0")/support.sh"
state=${1:-1} procedures=${2:-40}

# Sets `drawn` to one of its arguments.
draw() {
    state=$(((state * 1103515245 + 12345) % 2147483648))
    shift $(((state >> 12) % $#))
    drawn=$1
}

types=('integer(1)' 'integer(2)' integer 'integer(8)' real 'real(8)' 'real(8)' complex 'complex(8)'
    logical 'logical(1)' 'character(3)' 'type(pair)' 'type(padded)' 'type(owner)' 'type(nest)')
forms=(scalar scalar value value explicit assumed_size shape shape shape contiguous
    allocatable allocated_anew)

# A number that depends on all of the object $2.
digest() {
    case $1 in
    complex*) echo "real($2) + 3 * aimag($2)" ;;
    logical*) echo "merge(1, 2, $2)" ;;
    character*) echo "ichar($2(2:2)) + len($2)" ;;
    *pair*) echo "$2%i + 3 * $2%x" ;;
    *padded*) echo "$2%i + 3 * $2%x + 5 * $2%b + 7 * $2%r(3) + ichar($2%c(2:2))" ;;
    *owner*) echo "$2%n + sum($2%v) + lbound($2%v, 2) + 3 * $2%s + $2%p(2)%x + 5 * $2%last" ;;
    *nest*) echo "$2%b + size($2%all) + $(digest owner "$2%all(2)")" ;;
    *linked*) echo "$2%n" ;;
    *) echo "$2" ;;
    esac
}

# Statements that give the object $2 a value made of $3.
assign() {
    case $1 in
    complex*) echo "$2 = cmplx($3, $3 + 1)" ;;
    logical*) echo "$2 = mod($3, 3) == 0" ;;
    character*) echo "$2 = 'a' // achar(40 + $3) // 'c'" ;;
    *pair*) echo "$2%i = $3; $2%x = $3 + 2" ;;
    *padded*)
        echo "$(assign pair "$2" "$3"); $2%b = $3; $2%r = $3"
        assign character "$2%c" "$3"
        ;;
    *owner*)
        echo "$2%n = $3; $2%last = $3 + 1; $2%s = $3; $2%p = [pair(1, 2), pair(3, $3)]"
        echo "if (allocated($2%v)) deallocate($2%v); allocate($2%v(2, $3:$3 + 2)); $2%v = $3"
        ;;
    *nest*)
        echo "$2%b = $3; if (allocated($2%all)) deallocate($2%all)"
        echo "allocate($2%all(2 + mod($3, 2)))"
        assign owner "$2%all(2)" "$3"
        ;;
    *linked*) echo "$2%n = $3" ;;
    *) echo "$2 = $3" ;;
    esac
}

# each ARRAY RANK STATEMENTS [EXTENT]: runs them for each element, with `k` counting.
each() {
    local d
    for ((d = $2; d > 0; d--)); do
        echo "do i$d = lbound($1, $d), ${4:-ubound($1, $d)}"
    done
    echo "k = mod(k + 7, 50)"$'\n'"$3"
    for ((d = $2; d > 0; d--)); do echo "end do"; done
}

subscripts=('' '(i1)' '(i1, i2)' '(i1, i2, i3)') colons=('' '(:)' '(:, :)' '(:, :, :)')
bounds=('' '(0:3)' '(4, -1:1)' '(3, 2, 2)') other_bounds=('' '(2:3)' '(-2:0, 2)' '(1, 2, 0:1)')

# Adds the argument $1 to the procedure that is being drawn.
add_argument() {
    local name=$1 type form rank=0 attributes='' shape='' actual=$1 own='' extent='' renew=''
    draw "${types[@]}" && type=$drawn
    draw "${forms[@]}" && form=$drawn
    draw {1..100}
    case $drawn in
    1) type='type(linked)' is_refused=true ;;
    2) type='real(10)' is_refused=true ;;
    3) form=pointer is_refused=true ;;
    esac
    case $type:$form in
    character*:value | character*:alloc* | *owner*:value | *nest*:value | *owner*:assumed_size | \
        *nest*:assumed_size | *owner*:allocated_anew | *nest*:allocated_anew)
        draw scalar scalar scalar scalar scalar scalar "$form" && form=$drawn
        [[ $form == scalar ]] || is_refused=true
        ;;
    esac
    case $form in
    value) attributes=', value' ;;
    explicit) rank=1 shape='(4)' ;;
    assumed_size) rank=1 shape='(*)' extent=4 ;;
    pointer) rank=1 shape='(:)' attributes=', pointer, intent(in)' own=', target' ;;
    shape | contiguous)
        draw 1 2 3 && rank=$drawn shape=${colons[rank]}
        draw "$shape" "${shape/:/-1:}" && shape=$drawn
        [[ $form == shape ]] || attributes=', contiguous'
        draw : 1:3:2 3:1:-1 2:3 3:2
        # gfortran's own copies of such sections share their components, and free them twice.
        [[ $type =~ owner|nest && $form == contiguous ]] || actual+=${colons[rank]/:/$drawn}
        ;;
    alloc*)
        draw 0 1 2 3 && rank=$drawn shape=${colons[rank]} own=', allocatable' attributes=$own
        draw '' "deallocate($name); allocate($name${other_bounds[rank]})" && renew=$drawn
        if [[ $form == allocated_anew ]]; then
            attributes+=', intent(out)' renew="allocate($name${other_bounds[rank]})"
        fi
        ;;
    esac

    local element=$name${subscripts[rank]} declared=$type work read write
    read=$(each "$name" "$rank" "call note(real($(digest "$type" "$element"), 8))" "$extent")
    write=$(each "$name" "$rank" "$(assign "$type" "$element" k)" "$extent")
    work="$read"$'\n'"$renew"$'\n'"$write"
    [[ $form != allocated_anew ]] || work="$renew"$'\n'"$write"
    [[ $form != value ]] || work=$read
    [[ $type != character* || $form =~ value|alloc|pointer ]] || declared='character(*)'
    draw required required required present absent
    # gfortran 12 crashes on an optional value of a derived type.
    if [[ $drawn != required && ($form != value || $type == integer) ]]; then
        attributes+=', optional' work="if (present($name)) then"$'\n'"$work"$'\n'"end if"
        [[ $form != value ]] || is_refused=true
        [[ $drawn == present ]] || actual=''
    fi
    dummies+=("$name")
    actuals+=(${actual:+"$name=$actual"})
    callee_declarations+="$declared$attributes :: $name$shape"$'\n'
    callee_body+=$work$'\n'
    if [[ $form == alloc* ]]; then
        caller_declarations+="$type$own :: $name$shape"$'\n'
        before+="allocate($name${bounds[rank]})"$'\n'
    else
        caller_declarations+="$type$own :: $name${bounds[rank]}"$'\n'
    fi
    before+=$(each "$name" "$rank" "$(assign "$type" "$element" k)")$'\n'
    after+=$(each "$name" "$rank" "call note(real($(digest "$type" "$element") + i1, 8))")$'\n'
}

# Writes the procedure $1 and its caller into the folder `all`, and unless it is refused `accepted`.
add_procedure() {
    local name=$1 dummies=() actuals=() is_refused=false n result kind=subroutine call folder
    local locals=$'integer :: i1, i2, i3, k\n' IFS=,
    local callee_declarations=$locals caller_declarations=$locals
    local callee_body=$'k = 3\n' before=$'k = 1; i1 = 0\n' after=''
    draw 1 2 3 4 5 8
    for ((n = drawn; n > 0; n--)); do add_argument "a$n"; done
    call="call $name(${actuals[*]})"
    draw subroutine function
    if [[ $drawn == function ]]; then
        draw "${types[@]}" && result=$drawn kind=function
        [[ ! $result =~ owner|nest ]] || is_refused=true
        callee_declarations+="$result :: $name"$'\n' caller_declarations+="$result :: r"$'\n'
        callee_body+=$(assign "$result" "$name" k)$'\n'
        call="r = $name(${actuals[*]})"$'\n'"call note(real($(digest "$result" r), 8))"
    fi
    ! $is_refused || echo "$name" >>refused
    for folder in all accepted; do
        [[ $folder:$is_refused != accepted:true ]] || continue
        printf '%s\n' "$kind $name(${dummies[*]})" "$callee_declarations$callee_body" end \
            >>"$folder/callees.inc"
        printf '%s\n' "subroutine call_$name" "$caller_declarations$before$call" "$after" end \
            >>"$folder/callers.inc"
        echo "print *, '$name'; call call_$name" >>"$folder/calls.inc"
    done
}

mkdir all accepted
: >refused
for ((number = 1; number <= procedures; number++)); do add_procedure "p$number"; done
[[ -s refused && -s accepted/calls.inc ]] || fail "this seed draws only one kind of procedure"

cat >shapes.f90 <<'END'
module shapes
  type pair; integer :: i; real(8) :: x; end type
  type, extends(pair) :: padded; integer(1) :: b; real :: r(3); character(5) :: c; end type
  type owner
    integer(2) :: n
    real(8), allocatable :: v(:, :)
    real, allocatable :: s
    type(pair), allocatable :: p(:)
    integer :: last
  end type
  type nest; integer(1) :: b; type(owner), allocatable :: all(:); end type
  type linked; integer :: n; real, pointer :: next(:); end type
contains
  subroutine note(x); real(8) :: x; print '(f0.1)', x; end subroutine
end module
END
printf '%s\n' 'module callees' 'use shapes' contains "include 'callees.inc'" end >callees.f90
printf '%s\n' 'module callers' 'use callees' contains "include 'callers.inc'" end >callers.f90
printf '%s\n' 'use callers' "include 'calls.inc'" end >main.f90
flags=(-w -ffree-line-length-none)

copresent fc "${flags[@]}" -c shapes.f90
for file in callees callers; do
    ! moving $file.f90 "${flags[@]}" -Iall -c $file.f90 2>errors || fail "$file.f90 is not refused"
    sed -nE "s/.*$file.f90: .* cannot call \`(p[0-9]+)\`: .*/\1/p" errors | sort -V |
        diff refused - || fail "other procedures of $file.f90 are refused: $(<errors)"
done

flags+=(-Iaccepted)
copresent fc "${flags[@]}" -c callees.f90 callers.f90 main.f90
gfortran shapes.o callees.o callers.o main.o -o alone
./alone >expected
moving callers.f90 "${flags[@]}" shapes.o callees.o callers.f90 main.o -o to-gfortran
prints_as_expected ./to-gfortran
moving callees.f90 "${flags[@]}" shapes.o callees.f90 callers.o main.o -o to-flang
prints_as_expected ./to-flang
echo "$(wc -l <accepted/calls.inc) procedures cross, and $(wc -l <refused) are refused"
