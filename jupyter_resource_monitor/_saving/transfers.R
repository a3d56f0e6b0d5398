# Saves and restores variables. It runs after kernel.R, and in the same environment.

cancelled <- function() stop(structure(list(), class = c("KeyboardInterrupt", "error", "condition")))

# The server cancels by deleting the file.
report <- function(request, done, total) {
  if (!file.exists(request$progress)) cancelled()
  try(cat(sprintf("%20.0f %20.0f", done, total), file = request$progress), silent = TRUE)
}

with_reasons <- function(reasons) {
  unname(Map(function(name, reason) list(name = name, reason = reason), names(reasons), reasons))
}

versions_of <- function(packages) {
  found <- lapply(packages, function(name) {
    tryCatch(as.character(utils::packageVersion(name)), error = function(error) NULL)
  })
  c(list(R = paste0(R.version$major, ".", sub("[.].*", "", R.version$minor))),
    Filter(length, structure(found, names = packages)))
}

# R's launcher is a shell script, which sets PWD, and setwd() leaves that as it is.
has_changed_folder <- function() !identical(getwd(), normalizePath(Sys.getenv("PWD"), mustWork = FALSE))

# Writes the variables as one list, and returns the addresses of the environments in them.
write_group <- function(names, path) {
  values <- mget(names, globalenv())
  # R would write a value again for each of its names.
  addresses <- vapply(values, rlang::obj_address, "")
  content <- list(names = names, places = match(addresses, unique(addresses)),
                  values = unname(values[!duplicated(addresses)]))
  environments <- new.env()
  note <- function(reference) {
    if (is.environment(reference)) {
      environments[[rlang::obj_address(reference)]] <- TRUE
    } else if (!is_of_data_table(reference)) {
      rlang::abort("It is or holds a connection or an external pointer.", "unsaveable")
    }
    NULL
  }
  connection <- file(path, "wb")
  on.exit(close(connection))
  serialize(content, connection, xdr = FALSE, refhook = note)
  all_names(environments)
}

# A data.table has a pointer to nothing and one to itself, and mends them when it is next changed.
is_of_data_table <- function(pointer) {
  if (typeof(pointer) != "externalptr" || !isNamespaceLoaded("data.table")) return(FALSE)
  inside <- utils::capture.output(.Internal(inspect(pointer, 1, 0)))
  null <- sub("^0x", "", rlang::obj_address(NULL))
  any(grepl(paste0("<0x", null, ">"), inside[1])) || any(grepl("VECSXP.*OBJ", inside))
}

save_variables <- function(request, room) {
  # IRkernel's messaging package keeps the second there.
  everything <- setdiff(all_names(globalenv()), c(".Random.seed", ".pbd_env"))
  names <- sort(plain_names(globalenv(), everything))
  skipped <- list()
  skipped[setdiff(everything, names)] <- "It is an active binding or a promise."
  rows <- survey(room)$rows
  sizes <- structure(vapply(rows, `[[`, 0, "size"), names = vapply(rows, `[[`, "", "name"))
  gctorture2(0)
  groups <- list()
  done <- 0
  count <- 0
  for (aliases in split(names, vapply(mget(names, globalenv()), rlang::obj_address, ""))) {
    report(request, done, sum(sizes))
    group <- list(names = aliases, file = as.character(count <- count + 1))
    path <- file.path(request$folder, group$file)
    problem <- tryCatch({
      group$environments <- write_group(aliases, path)
      # Variables that hold one environment go in one file, so that they still do afterwards.
      shares <- vapply(groups, function(each) any(each$environments %in% group$environments), NA)
      if (any(shares)) {
        group$names <- c(unlist(lapply(groups[shares], `[[`, "names")), aliases)
        group$environments <- write_group(group$names, path)
        unlink(file.path(request$folder, vapply(groups[shares], `[[`, "", "file")))
      }
      groups <- c(groups[!shares], list(group))
      NULL
    }, error = identity, warning = identity)
    if (!is.null(problem)) {
      reason <- conditionMessage(problem)
      is_its_own <- inherits(problem, c("unsaveable", "stackOverflowError")) || grepl("alloc", reason)
      if (!is_its_own) return(list(failure = "disk", reason = reason))
      unlink(path)
      skipped[aliases] <- reason
    }
    done <- done + sum(sizes[aliases])
  }
  index <- list(packages = rev(.packages()), groups = lapply(groups, function(group) {
    list(names = group$names, file = group$file, size = sum(sizes[group$names]))
  }))
  if (has_changed_folder()) index$working_folder <- getwd()
  saveRDS(index, file.path(request$folder, "index.rds"))
  report(request, done, done)
  saved <- sort(as.character(unlist(lapply(groups, `[[`, "names"))))
  list(
    variables = lapply(saved, function(name) list(name = name, size = sizes[[name]])),
    skipped = with_reasons(skipped),
    versions = versions_of(setdiff(index$packages, c("base", getOption("defaultPackages"))))
  )
}

compare <- function(request, room) {
  existing <- intersect(as.character(request$variables), all_names(globalenv()))
  list(existing = I(existing), versions = versions_of(as.character(request$libraries)))
}

restore_variables <- function(request, room) {
  gctorture2(0)
  index <- readRDS(file.path(request$folder, "index.rds"))
  asked <- as.character(request$variables)
  failed <- list()
  if (!request$overwrite) {
    failed[intersect(asked, all_names(globalenv()))] <- "The kernel already has a variable of this name."
  }
  folder_before <- getwd()
  on.exit(try(setwd(folder_before), silent = TRUE))
  if (!is.null(index$working_folder) && !has_changed_folder()) {
    tryCatch(setwd(index$working_folder), error = function(error) {
      failed[[index$working_folder]] <<- "This working folder cannot be entered, so the kernel stays where it started."
    })
  }
  for (name in setdiff(index$packages, .packages())) {
    if (!suppressWarnings(suppressMessages(require(name, character.only = TRUE, quietly = TRUE)))) {
      failed[[paste0("package:", name)]] <- "It is not installed."
    }
  }
  wanted <- setdiff(asked, names(failed))
  groups <- Filter(function(group) any(group$names %in% wanted), index$groups)
  loaded <- list()
  done <- 0
  for (group in groups) {
    report(request, done, sum(vapply(groups, `[[`, 0, "size")))
    content <- tryCatch({
      if (group$size > max(room - done, 2^20)) stop("Too little memory is free for it to be restored.")
      connection <- file(file.path(request$folder, group$file), "rb")
      # R only warns when it puts the global environment in the place of a missing package.
      tryCatch(unserialize(connection), finally = close(connection))
    }, error = identity, warning = identity)
    if (inherits(content, "condition")) {
      failed[intersect(group$names, wanted)] <- conditionMessage(content)
    } else {
      values <- structure(content$values[content$places], names = content$names)
      loaded <- c(loaded, values[content$names %in% wanted])
      done <- done + group$size
    }
  }
  report(request, done, done)
  on.exit()  # It was not cancelled.
  list2env(loaded, globalenv())
  list(restored = I(intersect(asked, names(loaded))), failed = with_reasons(failed))
}

actions$save <- save_variables
actions$compare <- compare
actions$restore <- restore_variables
