# Runs inside IRkernel, in an environment of its own. It uses base R, and the two packages that
# IRkernel has loaded already: jsonlite and rlang. It calls no method of the user's classes.

most_variables <- 100
sample_size <- 200
deepest <- 30
least_shared <- 2^16
seconds_allowed <- 1.5
least_room <- 2^22
# The room that is needed for each allocation between two collections, for each value that is
# remembered, and for each name that is listed.
room_for_allocation <- 256
room_for_value <- 2^12
room_for_name <- 64
last_result <- ".Last.value" # IRkernel keeps the value of a cell's last line there.

# Reading an active binding or a promise would run the user's code.
plain_names <- function(environment, names = all_names(environment)) {
  is_code <- rlang::env_binding_are_active(environment, names) |
    rlang::env_binding_are_lazy(environment, names)
  setdiff(names[!is_code], c("...", ".Random.seed"))
}

all_names <- function(environment) ls(environment, all.names = TRUE, sorted = FALSE)

header_of <- function(value) utils::capture.output(.Internal(inspect(value, 0, 0)))[1]

# `length` would call a class's method, and `unclass` copies a list.
true_length <- function(value) {
  is_long_list <- is.object(value) && typeof(value) == "list" && !is.null(.subset(value, 1e4)[[1]])
  if (!is_long_list) return(length(unclass(value)))
  as.numeric(sub(".*len=([0-9]+).*", "\\1", header_of(value)))
}

# Returns a function that gives a value's size, without what it has counted before.
new_sizer <- function(state, room) {
  seen <- new.env()
  remembered <- 0
  deadline <- Sys.time() + seconds_allowed

  sampled <- function(value, size_of_part) {
    count <- true_length(value)
    if (count > sample_size) state$estimated <- TRUE
    taken <- min(count, sample_size)
    if (taken == 0) return(0)
    part <- .subset(value, floor(seq(1, count, length.out = taken)))
    8 * count + size_of_part(unname(part)) * count / taken
  }

  environment_size <- function(value, of_all) {
    count <- rlang::env_length(value)
    if (count * room_for_name > room) {
      state$estimated <- TRUE
      return(count * 168) # Each has a cell, a symbol and a name.
    }
    sampled(all_names(value), function(names) of_all(mget(plain_names(value, names), value)))
  }

  is_spent <- function() Sys.time() > deadline || remembered * room_for_value > room

  size_of <- function(value, depth = 0) {
    remembered <<- remembered + 1
    address <- rlang::obj_address(value)
    if (!is.null(seen[[address]])) {
      first <- seen[[address]]
      if (first$name != state$name && first$size > least_shared) {
        state$shared <- rbind(state$shared, c(first$name, state$name))
      }
      return(0)
    }
    seen[[address]] <- list(name = state$name, size = 0)
    if (depth > deepest || (depth > 1 && is_spent())) {
      state$estimated <- TRUE
      return(0)
    }
    of_all <- function(values) sum(vapply(values, size_of, 0, depth + 1))
    size <- 64 + switch(typeof(value),
      list = sampled(value, of_all),
      character = if (is_unwritten(value)) 0 else sampled(value, text_size),
      logical = , integer = , double = , complex = , raw = vector_size(value),
      environment = if (environmentName(as.environment(value)) == "") {
        environment_size(value, of_all)
      } else 0,
      closure = size_of(environment(value), depth + 1),
      0
    )
    # `attributes` would write out a data frame's row numbers, which take no memory as they are.
    size <- size + of_all(.subset(attributes(value), names(attributes(value)) != "row.names"))
    seen[[address]] <- list(name = state$name, size = size)
    size
  }
  size_of
}

# R keeps each distinct string once. One that repeats within a sample is taken to be common.
text_size <- function(strings) {
  is_common <- duplicated(strings) | duplicated(strings, fromLast = TRUE)
  bytes <- nchar(strings[!is_common], "bytes", keepNA = FALSE) + 1
  sum(56 + ifelse(bytes > 128, bytes, 2^pmax(ceiling(log2(bytes)), 3)))
}

vector_size <- function(value) {
  if (is_unwritten(value)) return(0)
  true_length(value) * switch(typeof(value), raw = 1, double = 8, complex = 16, 4)
}

# A range such as 1:1e9 holds only its ends, and so do the names that R makes from row numbers.
is_unwritten <- function(value) {
  true_length(value) > 1e5 && grepl("[(]compact[)]|<deferred string conversion>", header_of(value))
}

describe <- function(value) {
  number <- function(count) {
    formatC(count, format = "f", digits = 0, big.mark = ",", decimal.mark = ".")
  }
  counted <- function(count, thing) paste0(number(count), " ", thing, if (count != 1) "s")
  times <- paste0(" ", intToUtf8(215), " ")
  if (!is.atomic(value) && !is.list(value)) return(NULL)
  if ("data.frame" %in% oldClass(value)) {
    return(paste0(
      counted(.row_names_info(value, 2), "row"), times, counted(true_length(value), "column")
    ))
  }
  shape <- attr(value, "dim", exact = TRUE)
  if (is.null(shape)) counted(true_length(value), "item") else paste(number(shape), collapse = times)
}

survey <- function(room) {
  state <- new.env()
  size_of <- new_sizer(state, room)
  values <- mget(sort(plain_names(globalenv())), globalenv())
  addresses <- vapply(values, rlang::obj_address, "")
  # After `b <- a` both have one value, which is measured once. But R also shares small constants,
  # and two variables that are both TRUE have nothing in common.
  is_small <- vapply(values, function(value) is.atomic(value) && true_length(value) < 512, NA)
  addresses[is_small | vapply(values, is.null, NA)] <- NA
  groups <- split(as.character(names(values)), ifelse(is.na(addresses), names(values), addresses))
  groups <- unname(groups[order(vapply(groups, `[`, "", 1))])
  sizes <- lapply(groups, function(names) {
    state$name <- names[1]
    state$estimated <- FALSE
    list(size = round(size_of(get(names[1], globalenv()))), estimated = state$estimated)
  })
  state$name <- last_result
  last_size <- round(size_of(get(last_result, baseenv())))
  shared <- if (is.null(state$shared)) matrix("", 0, 2) else state$shared
  firsts <- vapply(groups, `[`, "", 1)
  rows <- Map(function(names, measured) {
    others <- c(shared[shared[, 1] == names[1], 2], shared[shared[, 2] == names[1], 1])
    is_large <- length(others) > 0 || measured$size > least_shared
    holders <- if (is_large) c(names, if (length(others) > 0) unlist(groups[firsts %in% others]))
    lapply(names, function(name) {
      list(
        name = name, size = if (name == names[1]) measured$size else 0,
        estimated = measured$estimated, holders = holders, is_pinned = last_result %in% others
      )
    })
  }, groups, sizes)
  list(rows = unlist(rows, recursive = FALSE), last_size = last_size)
}

process_memory <- function() {
  if (!file.exists("/proc/self/status")) return(NULL)
  line <- grep("^RssAnon:", readLines("/proc/self/status"), value = TRUE)
  if (length(line) == 1) as.numeric(gsub("[^0-9]", "", line)) * 1024
}

inspect <- function(room) {
  found <- survey(room)
  # R and its packages keep things of their own under names that begin with a dot.
  found$rows <- Filter(function(row) row$size >= 2^20 || !startsWith(row$name, "."), found$rows)
  sizes <- vapply(found$rows, function(row) row$size, 0)
  is_shared <- vapply(found$rows, function(row) length(row$holders) > 1, NA)
  biggest <- utils::head(order(-pmax(sizes, is_shared * least_shared)), most_variables)
  variables <- lapply(found$rows[biggest], function(row) {
    value <- get(row$name, globalenv())
    list(
      names = I(row$name), type = class(value)[1], description = describe(value),
      size = row$size, estimated = row$estimated,
      shared_with = I(utils::head(setdiff(as.character(row$holders), row$name), 20)),
      pinned_by = I(if (row$is_pinned) "outputs" else character())
    )
  })
  list(
    memory = process_memory(), variables = variables, omitted = length(sizes) - length(biggest),
    omitted_size = sum(sizes) - sum(sizes[biggest]),
    leftovers = c(
      if (found$last_size >= 2^20) {
        list(list(kind = "outputs", size = found$last_size, count = 1, names = I(last_result)))
      },
      list(list(kind = "garbage")) # R cannot count it without collecting it.
    )
  )
}

# glibc keeps the memory of small vectors unless it is asked. `.C` can only pass an address, which
# `malloc_trim` takes as how much to leave at the end of the heap, where `free` has trimmed already.
trim_allocator <- function() {
  if (!file.exists("/proc/self/maps")) return()
  libc <- grep("/libc[.]so[.]6$", readLines("/proc/self/maps"), value = TRUE)
  if (length(libc) == 0) return()
  path <- sub("^[^/]*", "", libc[1])
  on.exit(dyn.unload(path))
  .C(getNativeSymbolInfo("malloc_trim", dyn.load(path)), 0L)
}

free <- function(room, kinds, wanted) {
  if (!all(wanted %in% plain_names(globalenv()))) return(list(failure = "no_such_variable"))
  before <- process_memory()
  still_held <- character()
  if (length(wanted) > 0) {
    for (row in Filter(function(row) row$name %in% wanted, survey(room)$rows)) {
      if (!all(row$holders %in% wanted)) still_held <- c(still_held, row$name)
      if (row$is_pinned) kinds <- "outputs"
    }
    rm(list = unique(wanted), envir = globalenv())
  }
  if ("outputs" %in% kinds) IRkernel:::set_last_value(NULL)
  for (round in 1:2) gc(full = TRUE) # What a finalizer holds goes only in the second round.
  trim_allocator()
  list(freed = if (!is.null(before)) max(before - process_memory(), 0), still_held = I(still_held))
}

actions <- list(
  inspect = function(request, room) inspect(room),
  free = function(request, room) {
    free(room, as.character(request$leftovers), as.character(request$variables))
  }
)

answer <- function(text) {
  # Compiling this code would take more memory than running it.
  level <- .Internal(enableJIT(0))
  on.exit(.Internal(enableJIT(level)))
  request <- jsonlite::fromJSON(text)
  room <- min(max(request$room, least_room), 2^36)
  # R collects by the size of its heap and knows of no limit, so our garbage could fill the room.
  step <- gctorture2(room %/% room_for_allocation)
  on.exit(gctorture2(step), add = TRUE)
  result <- tryCatch(
    if (as.numeric(Sys.time()) > request$not_after) {
      list(failure = "late")
    } else {
      actions[[request$action]](request, min(max(request$room, least_room), 2^48))
    },
    error = function(error) list(failure = class(error)[1])
  )
  json <- jsonlite::toJSON(result, auto_unbox = TRUE, null = "null", digits = 0)
  # The executor that runs this code sends its `payload` with the reply.
  executors <- lapply(sys.frames(), parent.env)
  executor <- Find(function(each) exists("payload", each, inherits = FALSE), executors, right = TRUE)
  executor$payload <- list(list(source = "page", data = list(`text/plain` = as.character(json))))
  invisible()
}
